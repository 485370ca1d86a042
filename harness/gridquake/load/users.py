"""Locust users that behave like the users of a site. This module imports locust, which patches the process."""

import random
from functools import cached_property

import gevent
from locust import User, task

from gridquake.load.client import Client
from gridquake.load.session import gateway_of

__all__ = ["Admin", "ArraySubmitter", "Canceller", "ChainSubmitter", "Poller", "SchedulerUser", "Submitter"]


class SchedulerUser(User):
    """The base class for your own users. A class that defines its own `wait_time` takes no part in a fixed rate."""

    abstract = True
    # The pause between a user's tasks, when users set their own pace.
    think_s = 0.0

    @cached_property
    def scheduler(self) -> Client:
        return Client(self.environment, gateway_of(self.environment))

    def on_start(self) -> None:
        if type(self).wait_time is SchedulerUser.wait_time:
            self.scheduler.await_turn()

    def wait_time(self) -> float:
        self.scheduler.await_turn()
        return 0 if self.scheduler.is_paced else self.think_s

    def on_stop(self) -> None:
        if "scheduler" in vars(self):
            self.scheduler.close()


class Submitter(SchedulerUser):
    weight = 4

    @task
    def submit(self) -> None:
        self.scheduler.submit()


class ArraySubmitter(SchedulerUser):
    size = 10

    @task
    def submit_an_array(self) -> None:
        self.scheduler.submit(count=min(self.size, self.scheduler.most_jobs))


class ChainSubmitter(SchedulerUser):
    length = 3

    @task
    def submit_a_chain(self) -> None:
        job = None
        for _ in range(self.length):
            if not (job := self.scheduler.submit(after=job)):
                return


class Poller(SchedulerUser):
    weight = 2
    think_s = 1.0

    @task
    def ask_after_the_jobs(self) -> None:
        self.scheduler.status()


class Canceller(SchedulerUser):
    think_s = 0.5

    @task
    def submit_and_cancel(self) -> None:
        # The job lasts long enough to still exist when the cancel arrives.
        if job := self.scheduler.submit(lasts=30):
            self.scheduler.cancel(job)


class Admin(SchedulerUser):
    fixed_count = 1
    drained_s, between_s = 2.0, 8.0

    def wait_time(self) -> float:
        return self.between_s

    @task
    def drain_a_host(self) -> None:
        host = random.choice(self.scheduler.agents)
        self.scheduler.drain(host)
        gevent.sleep(self.drained_s)
        self.scheduler.undrain(host)
