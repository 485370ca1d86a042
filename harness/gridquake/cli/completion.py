"""Completes commands, options and the names of built-in things in a shell."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable

import argcomplete
from argcomplete.completers import FilesCompleter

_KINDS = {"scenarios": "scenarios", "fault": "faults", "defect": "defects", "scheduler": "schedulers"}
_KINDS["extends"] = "schedulers"


def completion(options: Namespace) -> int:
    print(argcomplete.shellcode(["gridquake"], shell=options.shell))
    return 0


def complete(parser: ArgumentParser) -> None:
    """Answers the shell's request for completions, and exits."""
    argcomplete.autocomplete(parser, always_complete_options=False, default_completer=_names)  # type: ignore[arg-type]


def _names(prefix: str, action: Action, **_: object) -> Iterable[str]:
    from gridquake.cli.listings import LISTINGS
    from gridquake.runtimes.registry import RUNTIMES

    if action.dest == "runtime":
        return RUNTIMES
    built_in = [entry["name"] for entry in LISTINGS[_KINDS[action.dest]]()] if action.dest in _KINDS else []
    takes_paths = any(word in str(action.metavar) for word in ("FILE", "DIR", "SCENARIO", "OLD", "NEW"))
    return [*built_in, *(FilesCompleter()(prefix) if takes_paths else ())]
