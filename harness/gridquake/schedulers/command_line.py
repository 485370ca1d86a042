"""Drives a scheduler through the shell commands in its `scheduler.yaml`.

Values reach a command as environment variables and arguments, and never become part of its text.
"""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from gridquake.history.events import (
    Aspect,
    Event,
    HostSelector,
    HostVerb,
    JobSeen,
    JobSelector,
    JobState,
    JobVerb,
)
from gridquake.runtimes.protocol import Boot, HarnessError, Runtime
from gridquake.scenario.topology import Topology
from gridquake.schedulers.folder import Command, SchedulerFile
from gridquake.schedulers.protocol import JobRequest, Probe, Receipt, Refusal

# The shell's statuses for a program that it could not find or run.
_NOT_RUN = (126, 127)


class CommandLineScheduler:
    sees: ClassVar[tuple[Aspect, ...]] = ("jobs",)
    boot: ClassVar[Boot | None] = None

    def __init__(self, file: SchedulerFile, topology: Topology, runtime: Runtime) -> None:
        assert file.output
        self._file = file
        self._rules = file.output
        self._topology = topology
        self._runtime = runtime
        self._hosts_by_hostname = {host.hostname: name for name, host in topology.hosts.items()}
        # For each job of ours, how the scheduler last showed it.
        self._shown: dict[str, tuple[JobState, str | None] | None] = {}

    @staticmethod
    def capabilities(file: SchedulerFile) -> set[str]:
        probes = ["probes"] if any(daemon.probes for daemon in file.daemons.values()) else []
        return {*file.commands, *file.capabilities, *probes}

    @staticmethod
    def check_environment(environment: dict[str, str]) -> None:
        """Only the scheduler knows its settings."""

    @staticmethod
    def check_options(options: list[str]) -> None:
        """Only the scheduler knows its options."""

    async def check_ready(self) -> None:
        command: Command = "ready" if "ready" in self._file.commands else "status"
        await self._command(command, {"AGENTS": str(len(self._topology.with_role("agent")))})

    async def setting(self, name: str) -> str:
        return await self._command("setting", {"SETTING": name})

    async def submit(self, request: JobRequest) -> Receipt:
        indexes = [str(index) for index in range(request.count)]
        self._shown |= dict.fromkeys(map(request.job_name, indexes))
        values = {
            "NAME": request.job_name(self._rules.index),
            "COUNT": str(request.count),
            "HOST_NAME": self._topology.hosts[request.host].hostname if request.host else "",
            "AFTER": " ".join(request.after),
            "RERUN": str(request.rerun).lower(),
            "OPTIONS": "\n".join(request.options),
        }
        printed = await self._command("submit", values, request.user, request.payload.argv(values["NAME"]))
        if not (match := self._rules.submitted.regex.search(printed)):
            raise HarnessError(f"`output.submitted` finds no id in what `submit` printed: {printed!r}")
        job_id = self._rules.job_id.replace("{cluster}", match["cluster"])
        return Receipt(match["cluster"], [job_id.replace("{index}", index) for index in indexes])

    async def control_jobs(self, verb: JobVerb, by: JobSelector, target: str, user: str) -> str:
        return await self._command(verb, {"BY": by, "TARGET": target}, user)

    async def control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str:
        values = {
            "BY": by,
            "HOST_NAME": self._topology.hosts[host].hostname,
            "HOST_IP": self._runtime.ip(host),
        }
        return await self._command(verb, values)

    async def look(self) -> list[Event]:
        changes: list[Event] = []
        for match in self._rules.job.regex.finditer(await self._command("status", {})):
            if (job := match["name"]) in self._shown:
                shown = (
                    self._state(match["state"]),
                    self._hosts_by_hostname.get(match.groupdict().get("host", "")),
                )
                if shown != self._shown[job]:
                    self._shown[job] = shown
                    changes.append(JobSeen(job, *shown))
        return changes

    def probes(self) -> list[Probe]:
        return [
            Probe(name, host, request, partial(self._shell, script, host, {}, "root", ()))
            for name, daemon in self._file.daemons.items()
            for host in self._topology.with_role(daemon.role)
            for request, script in daemon.probes.items()
        ]

    async def close(self) -> None:
        """It holds nothing open."""

    def _state(self, printed: str) -> JobState:
        for state, pattern in self._rules.states.items():
            if pattern.regex.fullmatch(printed):
                return state
        raise HarnessError(f"`output.states` has no pattern for the job state {printed!r}")

    async def _command(
        self, command: Command, values: dict[str, str], user: str = "root", arguments: Sequence[str] = ()
    ) -> str:
        return await self._shell(self._file.commands[command], self._topology.submit_host, values, user, arguments)

    async def _shell(self, script: str, host: str, values: dict[str, str], user: str, arguments: Sequence[str]) -> str:
        output = await self._runtime.execute(host, ["sh", "-c", script, "sh", *arguments], values, user)
        if not output.status:
            return output.stdout.strip()
        text = f"{output.stdout}\n{output.stderr}".strip()
        if output.status in _NOT_RUN:
            raise HarnessError(f"a command of scheduler.yaml could not be run on {host}: {text}")
        raise ConnectionError(text) if self._rules.no_answer.regex.search(text) else Refusal(text)
