"""Takes steps, jobs and hosts out of a draft for as long as it still breaks the same invariant."""

from collections.abc import Iterator
from itertools import islice

from gridquake.explore.draft import Draft, Move
from gridquake.explore.trial import Trial, run_trial
from gridquake.runner.pool import Pool
from gridquake.runner.setup import Setup

# Without any of these, a step still means something.
_OPTIONAL = ("count", "after", "traits", "spans", "rerun", "payload", "user", "by", "peers", "daemon", "for", "host")


def shrink(moves: list[Move], invariant: str, setup: Setup, pool: Pool, budget: int) -> list[Move]:
    """The budget is of runs. Real ones do not repeat exactly, so what is left of it goes on second tries."""
    for _ in range(2 if setup.runtime_type.is_real else 1):
        tried = {repr(moves)}
        ahead = _simpler(moves)
        while budget > 0:
            fresh = (it for it in ahead if it and repr(it) not in tried)
            if not (batch := list(islice(fresh, min(pool.at_once, budget)))):
                break
            budget -= len(batch)
            tried.update(map(repr, batch))
            outcomes = list(pool.map(run_trial, [Trial(setup, candidate) for candidate in batch]))
            if breaking := [it for it, outcome in zip(batch, outcomes, strict=True) if outcome.breaks(invariant)]:
                moves = min(breaking, key=len)
                ahead = _simpler(moves)
    return moves


def _simpler(moves: list[Move]) -> Iterator[list[Move]]:
    """The boldest first."""
    return (Draft.of(candidate).moves for candidate in _changes(moves))


def _changes(moves: list[Move]) -> Iterator[list[Move]]:
    size = len(moves) // 2
    while size:
        yield from (moves[:start] + moves[start + size :] for start in reversed(range(0, len(moves), size)))
        size //= 2
    for index, (verb, arguments) in enumerate(moves):
        keys = _OPTIONAL if verb in ("submit", "fault") else ("by",)
        plainer = [{k: v for k, v in arguments.items() if k != key} for key in keys if key in arguments]
        if arguments.get("count", 0) > 2:
            plainer += [
                arguments | {"count": max(2, arguments["count"] // 2)},
                arguments | {"count": arguments["count"] - 1},
            ]
        if len(after := arguments.get("after", ())) > 1:
            plainer += [arguments | {"after": [job]} for job in after]
        yield from ([*moves[:index], Move(verb, it), *moves[index + 1 :]] for it in plainer)
    agents = sorted({it for _, arguments in moves for it in arguments.values() if str(it).startswith("agent-")})
    for agent in agents[1:]:
        yield [Move(verb, {k: agents[0] if v == agent else v for k, v in its.items()}) for verb, its in moves]
