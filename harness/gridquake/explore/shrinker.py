"""Takes steps, jobs and hosts out of a draft, for as long as the draft still breaks the same invariant."""

from collections.abc import Callable, Hashable, Iterator
from itertools import permutations

from gridquake.explore.draft import Draft, Move
from gridquake.invariants.results import Violation

# An edit is a key for the change, and the moves that remain.
Edit = tuple[Hashable, list[Move]]

# A step is still valid without these arguments.
_OPTIONAL = ("count", "after", "traits", "spans", "rerun", "payload", "user", "by", "peers", "daemon", "for", "host")
_LEAST_CHUNK = 4


def shrink(moves: list[Move], violation: Violation, breaks: Callable[[list[Move]], bool], runs: int) -> list[Move]:
    """Returns the simplest moves found that still break the invariant.

    All edits are tried again until two rounds gain nothing, because a real run may miss a violation that it showed
    before.
    """
    named = {job.partition(".")[0] for job in violation.jobs}
    rounds_without_gain = 0
    while rounds_without_gain < 2:
        rounds_without_gain += 1
        # An edit's key is made of the ids of its moves, so the moves are kept alive here.
        tried: dict[Hashable, list[Move]] = {}
        while edit := next((it for it in _edits(moves, named) if it[0] not in tried), None):
            tried[edit[0]], simpler = moves, Draft.of(edit[1]).moves
            if not simpler or simpler == moves:
                continue
            if (runs := runs - 1) < 0:
                return moves
            if breaks(simpler):
                moves, rounds_without_gain = simpler, 0
    return moves


def aimed_otherwise(moves: list[Move], agents: list[str]) -> Iterator[list[Move]]:
    """Yields variations that place a job, aim a fault at a job's host, or swap the agents.

    The host that a job gets may depend on the seed.
    """
    named = [agent for agent in agents if any(agent in move.hosts for move in moves)]
    for index, (verb, arguments) in enumerate(moves):
        if verb == "submit" and "host" not in arguments:
            yield from (_with(moves, index, arguments | {"host": agent}) for agent in named)
        for job in Draft.of(moves[:index]).jobs if verb == "fault" and arguments.get("on") in agents else ():
            yield _with(moves, index, dict(("host_of", job) if it[0] == "on" else it for it in arguments.items()))
    for order in permutations(agents):
        yield _renamed(moves, dict(zip(agents, order, strict=True)))


def _edits(moves: list[Move], named: set[str]) -> Iterator[Edit]:
    """Yields the possible edits, with the largest edits first."""
    for removed in _removals(moves, named):
        yield (ids := frozenset(map(id, removed))), [move for move in moves if id(move) not in ids]
    for index, move in enumerate(moves):
        yield from (((id(move), repr(it)), _with(moves, index, it)) for it in _plainer(move))
    for agent in sorted({host for move in moves for host in move.hosts if host.startswith("agent-")}):
        yield agent, _renamed(moves, {agent: "agent-1"})


def _removals(moves: list[Move], named: set[str]) -> Iterator[list[Move]]:
    def kind(move: Move) -> str:
        return str(move.arguments.get("name", move.verb))

    # First remove the jobs that the evidence does not name. Every step that refers to such a job goes too.
    yield [move for move in moves if move.verb == "submit" and move.arguments["as"] not in (named or {"j1"})]
    for each in dict.fromkeys(kind(move) for move in reversed(moves) if move.verb not in ("submit", "heal")):
        yield [move for move in moves if kind(move) == each]
    size = len(moves) // 2
    while size:
        yield from (moves[start : start + size] for start in reversed(range(0, len(moves), size)))
        size = size // 2 if size >= 2 * _LEAST_CHUNK or size == 1 else 1


def _plainer(move: Move) -> Iterator[dict[str, object]]:
    arguments = move.said
    for key in _OPTIONAL if move.verb in ("submit", "fault") else ("by",):
        if key in arguments:
            yield {k: v for k, v in arguments.items() if k != key}
    if (count := arguments.get("count", 0)) > 2:
        yield from (arguments | {"count": less} for less in (max(2, count // 2), count * 7 // 8))
    if len(after := arguments.get("after", ())) > 1:
        yield from (arguments | {"after": [job for job in after if job != other]} for other in after)


def _with(moves: list[Move], index: int, arguments: dict[str, object]) -> list[Move]:
    return [*moves[:index], Move(moves[index].verb, arguments), *moves[index + 1 :]]


def _renamed(moves: list[Move], names: dict[str, str]) -> list[Move]:
    return [Move(verb, {k: names.get(str(v), v) for k, v in arguments.items()}) for verb, arguments in moves]
