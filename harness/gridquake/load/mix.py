"""Decides how many of locust's users are of each kind."""

from dataclasses import replace

from gridquake.load.options import KINDS, Load, host_order
from gridquake.planning.plan import Plan, check_scenario
from gridquake.scenario import steps
from gridquake.scenario.amounts import Count


def share_out(load: Load, plan: Plan) -> dict[str, int]:
    """Returns the number of users of each kind.

    A kind that is not possible is left out. If --mix names such a kind, the run is `unsupported`.
    """
    wanted = load.mix or ({"submitter": 1} if load.trace else KINDS)
    objections = {kind: _objections(kind, load, plan) for kind in {"submitter", *wanted}}
    plan.lacking += [why for kind in ["submitter", *load.mix] for why in objections[kind]]
    if plan.lacking:
        return {}
    # On a site, no host is drained unless --mix names `admin`, even if the site allows draining.
    kinds = [kind for kind in wanted if not objections[kind] and (load.mix or kind != "admin" or not plan.setup.site)]
    counts = dict.fromkeys(kinds[: load.users], 1)
    growing = [kind for kind in counts if kind != "admin"]
    for _ in range(load.users - len(counts)):
        counts[min(growing, key=lambda kind: (counts[kind] + 1) / wanted[kind])] += 1
    return counts


def _objections(kind: str, load: Load, plan: Plan) -> list[str]:
    if kind == "poller":
        return list(filter(None, [load.against_polling(plan)]))
    if kind == "admin" and not load.drainable(plan):
        return ["no host may be drained; see the site's `allow.admin`"]
    first = steps.Submit(as_="first", payload="succeed", user=plan.setup.folder.file.owners[0])
    more: dict[str, list[steps.Step]] = {
        "array": [replace(first, as_="array", count=Count(2))],
        "chain": [replace(first, as_="second", after=["first"])],
        "canceller": [steps.with_verb(steps.ControlJob(job="first"), "cancel")],
        "admin": [host_order(plan, verb, it) for it in load.drainable(plan)[:1] for verb in ("drain", "undrain")],
    }
    return check_scenario(plan.setup, replace(load.scenario(), steps=[first, *more.get(kind, [])])).lacking
