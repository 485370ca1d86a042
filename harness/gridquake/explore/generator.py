"""Draws steps at random. Each run uses only some of the kinds, which piles like steps up as no even mix would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from gridquake.explore.draft import Draft, Move
from gridquake.explore.menu import Menu
from gridquake.history.events import UNDONE_BY
from gridquake.scenario.catalogue import payloads
from gridquake.scenario.faults import built_in_faults, parts_of

T = TypeVar("T")
Moves = Iterator[Move]

_LENGTHS = ("0s", "0.25 * promise.host_timeout", "promise.host_timeout", "2 * promise.host_timeout")
_PAUSES = ("500ms", "1.5 * promise.start_time", "promise.host_timeout")
# For each command on a job: the witness's state once it has taken effect.
_EFFECTS = {"suspend": "stopped", "continue": "running", "cancel": "gone"}
_MOST_MOVES = 30


class Generator:
    def __init__(self, menu: Menu, random: Random, start: Sequence[Move] = ()) -> None:
        self._menu = menu
        self._random = random
        self._draft = Draft.of(start)
        self._payloads = ["run-until-told"] * 3 + ["succeed"] + self._some(menu.payloads, 2)
        self._extras = self._some(menu.extras, 2)
        self._agents = self._some(menu.agents, 3, at_least=1)
        self._users = self._some(menu.users, 3, at_least=1)
        self._job_verbs = self._some(menu.job_commands, 3)
        self._host_verbs = self._some(menu.host_commands, 3) if random.random() < 0.5 else []
        self._faults = self._some_faults()
        self._placing = random.choice([0, 0.5, 1, 1]) * menu.can_place
        self._awaiting = random.choice([0, 0, 0.5]) * menu.can_await

    def draft(self) -> Draft:
        random, draft = self._random, self._draft
        kinds: dict[Callable[[], Moves], float] = {
            self._submit: 3,
            self._finish: 1.5,
            self._let_time_pass: 1,
            self._command_a_job: 3 * bool(self._job_verbs),
            self._command_a_host: 2 * bool(self._host_verbs),
            self._strike: 3 * bool(self._faults),
            self._depend: 1 * bool(self._awaiting and self._menu.can_depend),
        }
        for _ in range(random.randint(3, 10)):
            kind = random.choices(list(kinds), list(kinds.values()))[0] if draft.jobs else self._submit
            for move in kind() if len(draft.moves) < _MOST_MOVES else ():
                draft.add(move)
        # A run ends when no promise is running, and what has just been set off may not have begun one yet.
        draft.add(Move("pause", {"for": _PAUSES[1]}))
        return draft

    def _some(self, choices: Iterable[T], most: int, at_least: int = 0) -> list[T]:
        listed = list(choices)
        return self._random.sample(listed, min(len(listed), self._random.randint(at_least, most)))

    def _some_faults(self) -> list[str]:
        """By what they strike, so that the many faults of links do not crowd out the few of daemons."""
        kinds: dict[tuple[str, bool], list[str]] = {}
        for name in self._menu.faults:
            nature = parts_of(built_in_faults()[name])[0].nature
            kinds.setdefault((nature.strikes, nature.kills), []).append(name)
        return [self._random.choice(names) for names in self._some(kinds.values(), 3)]

    def _maybe(self, chance: float) -> bool:
        return self._random.random() < chance

    def _job(self) -> str:
        """The newest is the likeliest."""
        jobs = list(self._draft.jobs)
        return jobs[-1] if self._maybe(0.4) else self._random.choice(jobs)

    def _witnessed(self, job: str) -> bool:
        return not payloads()[self._draft.jobs[job].get("payload", "succeed")].unwitnessed

    def _await(self, job: str, *states: str) -> Moves:
        """So that the next step comes right after the change."""
        if self._witnessed(job):
            yield Move("wait", {"witness": job, "is": list(states), "within": "promise.start_time", "may_fail": True})

    def _submit(self) -> Moves:
        choice, jobs = self._random.choice, self._draft.jobs
        name = next(name for number in range(1, 99) if (name := f"j{number}") not in jobs)
        how: dict[str, Any] = {"as": name, "payload": choice(self._payloads), "user": choice(self._users)}
        how |= choice(self._extras) if self._extras and self._maybe(0.6) else {}
        if self._maybe(self._placing) and "spans" not in how and how.get("traits") != "local":
            how["host"] = choice(self._agents)
        if self._maybe(0.35):
            how["count"] = choice(self._menu.counts)
        if jobs and self._maybe(self._awaiting):
            how["after"] = self._some(jobs, 2, at_least=1)
        yield Move("submit", how | {"may_fail": True})
        if self._maybe(0.7) and "after" not in how:
            yield from self._await(name, "running", "gone")

    def _finish(self) -> Moves:
        if self._witnessed(job := self._job()):
            one_of_several = "count" in self._draft.jobs[job] and self._maybe(0.3)
            yield Move("finish", {"job": f"{job}.0" if one_of_several else job})
            if self._maybe(0.5) and not one_of_several:
                yield from self._await(job, "gone")

    def _let_time_pass(self) -> Moves:
        yield Move("settle", {}) if self._maybe(0.3) else Move("pause", {"for": self._random.choice(_PAUSES)})

    def _command_a_job(self) -> Moves:
        verb, job = self._random.choice(self._job_verbs), self._job()
        by = self._random.choice(self._menu.job_commands[verb])
        yield Move(verb, {"job": job, "by": by, "may_fail": True})
        if verb in _EFFECTS and self._maybe(0.4):
            yield from self._await(job, _EFFECTS[verb])

    def _command_a_host(self) -> Moves:
        verb = self._random.choice(self._host_verbs)
        # An undoing is worth little alone.
        before = [done for done, undo in UNDONE_BY.items() if undo == verb and done in self._menu.host_commands]
        host = self._random.choice(self._agents)
        for each in [*before, verb]:
            yield Move(
                each, {"host": host, "by": self._random.choice(self._menu.host_commands[each]), "may_fail": True}
            )

    def _depend(self) -> Moves:
        yield Move("depend", {"job": self._job(), "after": [self._job()], "may_fail": True})

    def _strike(self) -> Moves:
        if self._draft.struck and self._maybe(0.6):
            yield Move("heal", {})
            return
        name = self._random.choice(self._faults)
        aims = self._menu.faults[name]
        in_use = [aim for aim in aims if aim["on"] in self._agents or aim["on"] not in self._menu.agents]
        how = {"name": name, **self._random.choice(in_use or aims)}
        if not built_in_faults()[name].lasts and self._maybe(0.6):
            how["for"] = self._random.choice(_LENGTHS)
        yield Move("fault", how)
