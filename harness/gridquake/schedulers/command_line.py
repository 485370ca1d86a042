"""Drives a scheduler through the shell commands in its `scheduler.yaml`.

Values reach a command as environment variables and arguments, and never become part of its text.
"""

import asyncio
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from signal import SIGABRT, SIGHUP, SIGKILL, SIGSEGV, SIGTERM

from gridquake.history.events import UNDONE_BY, Aspect, Event, HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.history.secrets import mask
from gridquake.runtimes.protocol import ADMIN, Call, HarnessError, Runtime
from gridquake.scenario.topology import Topology
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.file import TARGET, CommandName, SchedulerFile
from gridquake.schedulers.listing import Listing, shows_a_lost_attempt
from gridquake.schedulers.protocol import JobRequest, Probe, Receipt, Scheduler

# The shell's statuses for a program that it could not find or run.
_NOT_RUN = (126, 127)
# `timeout` or a signal ended the client, perhaps after the daemon had acted. Slurm's own statuses may be over 128 too.
_CUT_SHORT = (124, *(128 + it for it in (SIGHUP, SIGABRT, SIGKILL, SIGSEGV, SIGTERM)))
# This keeps a script that submits many single jobs under the kernel's limit on the size of one argument.
_JOBS_PER_CALL = 250
# A refusal may come with pages of usage.
_MAX_MESSAGE = 500
_CLOSE_TIMEOUT_S = 30
# The patterns under `output` are for messages in English.
_LOCALE = {"LC_ALL": "C"}
_POLLS = ("ready", "status", "claims", "closed", "preemptions")


class CommandLineScheduler(Scheduler):
    def __init__(self, file: SchedulerFile, topology: Topology, runtime: Runtime) -> None:
        super().__init__(file, topology, runtime)
        assert file.output
        self._rules = file.output
        self._listing = Listing(file.output, topology)
        self._owed: set[str] = set()
        self._host_turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    def sees(cls, file: SchedulerFile) -> tuple[Aspect, ...]:
        assert file.output
        more: dict[Aspect, bool] = {"endings": file.output.lists_ended_jobs, "claims": "claims" in file.commands}
        return ("jobs", *(aspect for aspect, seen in more.items() if seen))

    @classmethod
    def capabilities(cls, file: SchedulerFile) -> set[str]:
        assert file.output
        possible = {"cluster": bool(file.output.arrays), "user": bool(file.users)}
        selections = [
            f"{name} by {by}" for name, command in file.commands.items() for by in command.by if possible.get(by, True)
        ]
        probes = ["probes"] if any(daemon.probes for daemon in file.daemons.values()) else []
        return {*file.commands, *selections, *file.capabilities, *probes}

    @classmethod
    def check_file(cls, file: SchedulerFile) -> None:
        reads_settings = any(rule.setting for rule in file.promises.values())
        for command in ["submit", "status", *(["setting"] if reads_settings else [])]:
            if command not in file.commands:
                file.fail("commands", f"the command {command!r} is missing")
        if not file.output:
            file.fail("", "the key 'output' is missing")
        if "claims" in file.commands and not (file.output.claim and file.output.claim_states):
            file.fail("output", "the command 'claims' needs `claim` and `claim_states` under `output`")

    async def check_ready(self) -> None:
        # A site is already running and has more hosts than the test knows of, so `ready` cannot count them.
        command: CommandName = "ready" if "ready" in self.file.commands and not self.runtime.site else "status"
        await self.run(self.call(command))

    async def closed_hosts(self) -> list[str]:
        return (await self.run(self.call("closed"))).split() if "closed" in self.file.commands else []

    async def status(self) -> None:
        await self.run(self.call("status"))

    async def setting(self, name: str) -> str:
        return await self.run(self.call("setting", {"SETTING": name}))

    async def slots(self, host: str) -> int:
        printed = await self.run(self.call("slots", {"HOST_NAME": self.topology.hosts[host].hostname}))
        if not printed.isdecimal() or not int(printed):
            raise Refusal(f"`slots` printed {_brief(printed)!r}, which is no number from 1 up")
        return int(printed)

    async def version(self, daemon: str, host: str) -> str | None:
        script = self.file.daemons[daemon].version
        return await self.run(self._beside_daemon(host, script)) if script else None

    async def submit(self, request: JobRequest) -> Receipt:
        values = {
            "HOST_NAME": self.topology.hosts[request.host].hostname if request.host else "",
            "AFTER": " ".join(request.after),
            "RERUN": str(request.rerun).lower(),
            "SPANS": str(request.spans),
            "OPTIONS": "\n".join(request.options),
            "TRAITS": " ".join(request.traits),
        }
        if "cleanup" in self.file.commands:
            # The clean-up goes by the run's tag, so it also removes a job whose id was never reported.
            await self.runtime.owe("remove the run's jobs", self.call("cleanup"))
        call, names = self.call("submit", values, request.user), request.job_names()
        if arrays := self._rules.arrays:
            (cluster,) = await self._submit(call, request, [request.job_name(arrays.index)], request.count)
            template = (request.count == 1 and arrays.single_id) or arrays.job_id
            template = template.replace("{cluster}", cluster)
            ids = [template.replace("{index}", str(index)) for index in range(request.count)]
            await self._remember(request, names, ids)
            return Receipt(cluster, ids)
        ids = []
        for first in range(0, request.count, _JOBS_PER_CALL):
            some = names[first : first + _JOBS_PER_CALL]
            ids += await self._submit(call, request, some, 1)
            await self._remember(request, some, ids[first:])
        return Receipt("", ids)

    async def control_jobs(self, verb: JobVerb, by: JobSelector, target: str, user: str) -> str:
        return await self.run(self.call(verb, {"BY": by, "TARGET": target}, user))

    async def depend(self, job: str, after: list[str], user: str) -> str:
        return await self.run(self.call("depend", {"TARGET": job, "AFTER": " ".join(after)}, user))

    async def control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str:
        # On a site, an undo must not overtake its command. The command would then never be undone.
        async with self._host_turns[host] if self.runtime.site else nullcontext():
            return await self._control_host(verb, by, host)

    async def _control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str:
        values = {"BY": by, "HOST_NAME": self.topology.hosts[host].hostname, "HOST_IP": self.runtime.ip(host)}
        key = f"{UNDONE_BY.get(verb, verb)} {host}"
        # A refused command changes nothing, so the undo of an earlier command is still owed.
        newly_owed = verb in UNDONE_BY and UNDONE_BY[verb] in self.file.commands and key not in self._owed
        if newly_owed:
            self._owed.add(key)
            await self.runtime.owe(key, self.call(UNDONE_BY[verb], values | {"BY": "name"}, target=host))
        try:
            text = await self.run(self.call(verb, values, target=host))
        except Refusal:
            if newly_owed:
                await self._forgive(key)
            raise
        if verb not in UNDONE_BY:
            await self._forgive(key)
        return text

    async def _forgive(self, key: str) -> None:
        self._owed.discard(key)
        await self.runtime.owe(key, None)

    async def look(self) -> list[Event]:
        acknowledged = self._listing.acknowledged()
        jobs = await self.run(self.call("status"))
        # Other people's claims are not ours to judge.
        sees_claims = "claims" in self.file.commands and not self.runtime.shared
        claims = await self.run(self.call("claims")) if sees_claims else None
        # Closed hosts matter only while a job is waiting.
        asks_closed = "closed" in self.file.commands and self._listing.has_queued() and not self.runtime.shared
        closed = await self.run(self.call("closed")) if asks_closed else None
        rows = self._listing.read_status(jobs, acknowledged)
        asks_why = "preemptions" in self.file.commands and not self.runtime.shared and shows_a_lost_attempt(rows)
        changes = list(self._listing.job_changes(rows, await self._preemptions() if asks_why else ""))
        if changes:
            await self._owe_cancels()
        changes += [] if closed is None else self._listing.host_changes(closed)
        return changes + ([] if claims is None else list(self._listing.claim_changes(claims)))

    async def _preemptions(self) -> str:
        try:
            return await self.run(self.call("preemptions"))
        except OSError:
            # The host that keeps the record may be down while a standby answers `status`. The look still counts.
            return ""

    def probes(self) -> list[Probe]:
        return [
            Probe(name, host, request, partial(self.run, self._beside_daemon(host, script)))
            for name, daemon in self.file.daemons.items()
            for host in self.topology.with_role(daemon.role)
            for request, script in daemon.probes.items()
        ]

    async def close(self) -> None:
        """Cancels the run's jobs on a site. The guard would cancel them too, but could not report a refusal."""
        refusals = {}
        with suppress(OSError):
            async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                for job_id in self._listing.live_ids() if self._cancels_by_id() else ():
                    try:
                        await self.control_jobs("cancel", "job", job_id, "")
                    except Refusal as refusal:
                        refusals[job_id] = refusal
                if refusals:
                    await self.look()
        if left := [job_id for job_id in self._listing.live_ids() if job_id in refusals]:
            raise HarnessError(f"could not cancel {', '.join(left)}: {refusals[left[0]]}")

    def call(
        self, name: CommandName, values: dict[str, str] | None = None, user: str | None = None, target: str = ""
    ) -> Call:
        """Prepares one of the folder's commands, and chooses the host and the user that run it."""
        command, topology = self.file.commands[name], self.topology
        host = topology.submit_host
        if command.on == TARGET:
            host = target
        elif command.on and not self.runtime.site:
            host = topology.with_role(command.on)[0]
        if command.admin or target:
            user = ADMIN
        elif self.runtime.site or not self.file.users:
            user = None
        values = {**_LOCALE, "AGENTS": str(len(topology.with_role("agent"))), **(values or {})}
        return Call(host, command.run, values, user, polls=name in _POLLS and not user)

    async def run(self, call: Call) -> str:
        """Returns what the command printed. Raises Refusal if it was refused, or OSError if no daemon answered."""
        output, rules = await self.runtime.execute(call), self._rules
        text = f"{output.stdout}\n{output.stderr}".strip()
        if output.status in _NOT_RUN:
            raise HarnessError(f"a command of scheduler.yaml could not be run on {call.host}: {_brief(text)}")
        if not output.status and not (rules.refused and rules.refused.regex.search(text)):
            return output.stdout.strip()
        unanswered = output.status in _CUT_SHORT or (rules.no_answer and rules.no_answer.regex.search(text))
        text = _brief(text) or f"exit status {output.status}, and no message"
        raise ConnectionError(text) if unanswered else Refusal(text)

    def _beside_daemon(self, host: str, script: str) -> Call:
        where = self.topology.submit_host if self.runtime.site else host
        return Call(where, script, {**_LOCALE, "HOST_NAME": self.topology.hosts[host].hostname}, polls=True)

    async def _submit(self, call: Call, request: JobRequest, names: Sequence[str], count: int) -> list[str]:
        """Runs the command once for each name, all in one call to the host."""
        argvs = {name: shlex.join(self.runtime.argv(request.payload, name)) for name in names}
        runs = (f'NAME={shlex.quote(name)} sh -c "$SUBMIT" sh {argv} && echo' for name, argv in argvs.items())
        values = {**call.values, "SUBMIT": call.script, "COUNT": str(count)}
        printed = await self.run(replace(call, script=" &&\n".join(runs), values=values))
        ids = [match["id"] for match in self._rules.submitted.regex.finditer(printed)]
        if len(ids) != len(names):
            found = f"{len(ids) or 'no'} ids, not {len(names)},"
            raise HarnessError(f"`output.submitted` finds {found} in what `submit` printed: {_brief(printed)!r}")
        return ids

    async def _remember(self, request: JobRequest, names: list[str], ids: list[str]) -> None:
        for name, job_id in zip(names, ids, strict=True):
            self._listing.add(job_id, name, request.host)
        await self._owe_cancels()

    def _cancels_by_id(self) -> bool:
        return bool(self.runtime.site) and "cancel" in self.file.commands and "cleanup" not in self.file.commands

    async def _owe_cancels(self) -> None:
        if not self._cancels_by_id():
            return
        cancel, ids = self.call("cancel", {"BY": "job"}), self._listing.live_ids()
        # A job may end just before its cancel. That failure is harmless, so long as the scheduler answers.
        script = 'for TARGET; do export TARGET; sh -c "$CANCEL" || sh -c "$STATUS" >/dev/null || exit; done'
        values = {**cancel.values, "CANCEL": cancel.script, "STATUS": self.file.commands["status"].run}
        await self.runtime.owe("cancel the jobs", Call(cancel.host, script, values, cancel.user, ids) if ids else None)


def _brief(printed: str) -> str:
    text = " ".join(mask(printed[: 20 * _MAX_MESSAGE]).split())
    return text if len(text) <= _MAX_MESSAGE else f"{text[:_MAX_MESSAGE]} ..."
