"""Draws steps at random.

Each run uses only a few kinds of step. Similar steps then pile up, which an even mix of all kinds would rarely do.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from gridquake.explore.draft import Draft, Move
from gridquake.explore.menu import Menu
from gridquake.history.events import FINISHED, UNDONE_BY
from gridquake.history.primitives import Nature
from gridquake.scenario.catalogue import payloads
from gridquake.scenario.faults import built_in_faults, parts_of

T = TypeVar("T")
Moves = Iterator[Move]

# A fault that is healed at once tests nothing, so even the shortest length is above zero.
_LENGTHS = ("100ms", "0.25 * promise.host_timeout", "promise.host_timeout", "2 * promise.host_timeout")
_PAUSES = ("500ms", "1.5 * promise.start_time", "promise.host_timeout")
# For each command on a job: the witness's state once the command has taken effect.
_EFFECTS = {"suspend": "stopped", "continue": "running", "cancel": "gone"}
_UNDOES = {"continue": "suspend", "release": "hold"} | {str(undo): str(done) for done, undo in UNDONE_BY.items()}
_MOST_MOVES = 24


class Generator:
    def __init__(self, menu: Menu, random: Random, start: Sequence[Move] = ()) -> None:
        self._menu = menu
        self._random = random
        self._draft = Draft.of(start)
        self._payloads = ["run-until-told"] * 3 + ["succeed"] + self._some(menu.payloads, 2, chance=0.5)
        self._extras = self._some(menu.extras, 2, chance=0.5)
        self._counts = self._some(menu.counts, 2, chance=0.7)
        self._agents = self._some(menu.agents, random.choice([1, 3]))
        self._users = self._some(menu.users, random.choice([1, 3]))
        self._job_verbs = self._some(menu.job_commands, 3, chance=0.5)
        self._host_verbs = self._some(menu.host_commands, 4, chance=0.3)
        self._faults = self._some_faults()
        self._placing = random.choice([0, 0.5, 1, 1]) * menu.can_place
        self._awaiting = random.choice([0, 0, 0, 0.6]) * menu.can_await

    def draft(self) -> Draft:
        for _ in range(self._random.randint(3, 8)):
            if len(self._draft.moves) < _MOST_MOVES:
                self._draft.extend(self._random_moves(may_strike=True))
        self._draft.extend(self._closing_moves())
        return self._draft

    def _random_moves(self, *, may_strike: bool) -> Moves:
        kinds: dict[Callable[[], Moves], float] = {
            self._submit: 3,
            self._finish: 1.5,
            self._let_time_pass: 1,
            self._command_a_job: 4 * bool(self._job_verbs),
            self._command_a_host: 5 * bool(self._host_verbs),
            self._strike: 4 * bool(self._faults and may_strike),
            self._depend: 1 * bool(self._awaiting and self._menu.can_depend),
        }
        return self._random.choices(list(kinds), list(kinds.values()))[0]() if self._draft.jobs else self._submit()

    def _closing_moves(self) -> Moves:
        """Yields the closing moves. Damage often shows only later, in whether a host still takes work and how much."""
        yield Move("heal", {})
        if self._maybe(0.6):
            yield from self._submit()
        if self._maybe(0.4):
            yield from self._finish()
        # A run ends when no promise is open. The pause gives the last steps time to open their promises.
        yield Move("pause", {"for": _PAUSES[1]})

    def _some(self, choices: Iterable[T], most: int, chance: float = 1) -> list[T]:
        listed = list(choices) if self._maybe(chance) else []
        return self._random.sample(listed, min(len(listed), self._random.randint(1, most)))

    def _some_faults(self) -> list[str]:
        """Chooses faults by their nature, so that the many link faults do not crowd out the few daemon faults."""
        kinds: dict[Nature, list[str]] = {}
        for name in self._menu.faults:
            kinds.setdefault(parts_of(built_in_faults()[name])[0].nature, []).append(name)
        # Restarts get an extra chance, because a restart shows how much of its state the scheduler has saved.
        restarts = [names for nature, names in kinds.items() if nature.is_momentary and self._maybe(0.25)]
        return [self._random.choice(names) for names in self._some(kinds.values(), 2, chance=0.7) + restarts]

    def _maybe(self, chance: float) -> bool:
        return self._random.random() < chance

    def _job(self) -> str:
        """Chooses a job. The newest job is the most likely choice."""
        jobs = list(self._draft.jobs)
        return jobs[-1] if self._maybe(0.4) else self._random.choice(jobs)

    def _witnessed(self, job: str) -> bool:
        return not payloads()[self._draft.jobs[job.partition(".")[0]].get("payload", "succeed")].unwitnessed

    def _await(self, job: str, on_host: Sequence[str], shown_as: Sequence[str] = ()) -> Moves:
        """Yields a wait, so that the next step comes right after the witness or the scheduler shows the change."""
        patience = {"within": "promise.start_time", "may_fail": True}
        if shown_as and self._maybe(0.25):
            yield Move("wait", {"job": job, "is": list(shown_as), **patience})
        elif self._witnessed(job):
            yield Move("wait", {"witness": job, "is": list(on_host), **patience})

    def _submit(self) -> Moves:
        choice, jobs = self._random.choice, self._draft.jobs
        how: dict[str, Any] = {"payload": choice(self._payloads), "user": choice(self._users)}
        how |= choice(self._extras) if self._extras and self._maybe(0.7) else {}
        if self._maybe(self._placing) and "spans" not in how and how.get("traits") != "local":
            how["host"] = choice(self._agents)
        if self._counts and self._maybe(0.5):
            how["count"] = choice(self._counts)
        if jobs and self._maybe(self._awaiting):
            how["after"] = self._some(jobs, 3)
        yield from self._submit_as(how | {"may_fail": True}, waits=self._maybe(0.7))

    def _submit_as(self, how: dict[str, Any], *, waits: bool) -> Moves:
        name = next(name for number in range(1, 99) if (name := f"j{number}") not in self._draft.jobs)
        yield Move("submit", {"as": name} | {key: value for key, value in how.items() if key != "as"})
        if waits and "after" not in how:
            yield from self._await(f"{name}.0" if "count" in how else name, ["running", "gone"], ["running", *FINISHED])

    def _finish(self) -> Moves:
        if self._witnessed(job := self._job()):
            job += ".0" * ("count" in self._draft.jobs[job] and self._maybe(0.3))
            yield Move("finish", {"job": job})
            if self._maybe(0.5):
                yield from self._await(job, ["gone"], FINISHED)

    def _let_time_pass(self) -> Moves:
        yield Move("settle", {}) if self._maybe(0.3) else Move("pause", {"for": self._random.choice(_PAUSES)})

    def _command(self, verb: str, target: dict[str, str], selectors: dict[str, list[str]]) -> Moves:
        # A command that undoes another command tests little by itself, so the other command is given first.
        for each in filter(selectors.__contains__, [_UNDOES.get(verb, ""), verb]):
            yield Move(each, target | {"by": self._random.choice(selectors[each]), "may_fail": True})
            if each in _EFFECTS and self._maybe(0.4):
                yield from self._await(target["job"], [_EFFECTS[each]])

    def _command_a_job(self) -> Moves:
        verb, job = self._random.choice(self._job_verbs), self._job()
        yield from self._command(verb, {"job": job}, self._menu.job_commands)
        if self._maybe(0.2):
            # A twin job gets the same command, most likely by another selector.
            yield from self._submit_as(self._draft.jobs[job], waits=True)
            yield from self._command(verb, {"job": list(self._draft.jobs)[-1]}, self._menu.job_commands)

    def _command_a_host(self) -> Moves:
        choice = self._random.choice
        return self._command(choice(self._host_verbs), {"host": choice(self._agents)}, self._menu.host_commands)

    def _depend(self) -> Moves:
        yield Move("depend", {"job": self._job(), "after": [self._job()], "may_fail": True})

    def _strike(self) -> Moves:
        name = self._random.choice(self._faults)
        how = {"name": name, **self._aim(self._menu.faults[name])}
        if built_in_faults()[name].lasts:
            yield Move("fault", how)
        elif self._maybe(0.5):
            yield Move("fault", how | {"for": self._random.choice(_LENGTHS)})
        else:
            yield Move("fault", how)
            for _ in range(self._random.randint(1, 2)):
                yield from self._random_moves(may_strike=self._maybe(0.3))
            yield Move("pause", {"for": self._random.choice(_LENGTHS[1:]) if self._maybe(0.6) else _LENGTHS[0]})
            yield Move("heal", {})

    def _aim(self, aims: list[dict[str, str]]) -> dict[str, str]:
        """Chooses the fault's target. The hosts that keep the queue and run the jobs are the most likely targets."""
        menu = self._menu

        def weight(host: str) -> float:
            return 1 if host == menu.queue_host else 1 / len(self._agents) if host in self._agents else 0.15

        return self._random.choices(aims, [weight(it["on"]) * weight(it.get("peers", menu.queue_host)) for it in aims])[
            0
        ]
