"""How to read what a scheduler's commands print."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from gridquake.history.events import JobState
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.patterns import Pattern
from gridquake.scenario.yaml_file import Model

State = TypeVar("State")


@dataclass(kw_only=True)
class Arrays(Model):
    # What the scheduler replaces with a job's index, counted from 0, in the job's arguments.
    index: str
    # Made of `{cluster}` and `{index}`.
    job_id: str
    # The id of a job that is submitted alone, where that has another form.
    single_id: str | None = None

    def __post_init__(self) -> None:
        if "{cluster}" not in self.job_id or "{index}" not in self.job_id:
            self.fail("job_id", "it needs both {cluster} and {index}")
        if self.single_id is not None and "{cluster}" not in self.single_id:
            self.fail("single_id", "it needs {cluster}")


@dataclass(kw_only=True)
class OutputRules(Model):
    """How to read what the commands print."""

    # What `submit` prints, with a group `id`.
    submitted: Pattern
    # Without this, `submit` is run once for each job.
    arrays: Arrays | None = None
    # A job in `status`, with groups `id` and `state`, and optionally `host` and `requeues`.
    job: Pattern
    # A pattern for each state. The first pattern that fits counts.
    states: dict[JobState, Pattern]
    # Whether `status` goes on showing a job after its end.
    lists_ended_jobs: bool = False
    # A claim in `claims`, with groups `id`, `host` and `state`, and optionally `since`.
    claim: Pattern | None = None
    claim_states: dict[Literal["busy", "idle"], Pattern] = field(default_factory=dict)
    # A message that fits this pattern means that no daemon was reached. Any other failure is a refusal.
    no_answer: Pattern | None = None
    # A message that fits this pattern is a refusal, even if the command exits with 0.
    refused: Pattern | None = None

    def __post_init__(self) -> None:
        for key, pattern, groups in (
            ("submitted", self.submitted, ["id"]),
            ("job", self.job, ["id", "state"]),
            ("claim", self.claim, ["id", "host", "state"]),
        ):
            for group in groups:
                if pattern and group not in pattern.regex.groupindex:
                    self.fail(key, f"the pattern needs a group (?P<{group}>...)")


def translate(printed: str, states: dict[State, Pattern], key: str) -> State:
    """Returns the first state whose pattern fits. An unknown state is an error, because a guess could be wrong."""
    for state, pattern in states.items():
        if pattern.regex.fullmatch(printed):
            return state
    raise HarnessError(f"`output.{key}` has no pattern for the state {printed!r}")
