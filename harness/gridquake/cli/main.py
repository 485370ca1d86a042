"""The entry point of the command line. Each command is imported only when used, so that `--help` is quick."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from gridquake.cli.grammar import parser_of_commands

# The module of each command. The module has a function with the command's name, which returns the exit status.
_MODULES = {
    **dict.fromkeys(("run", "explore", "load", "selftest"), "judging"),
    **dict.fromkeys(("report", "compare"), "reports"),
    **dict.fromkeys(("doctor", "shell", "clean"), "upkeep"),
    "list": "listings",
    **{name: name for name in ("check", "init", "schema", "completion")},
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = parser_of_commands()
    if "_ARGCOMPLETE" in os.environ:
        from gridquake.cli.completion import complete

        complete(parser)
    options = parser.parse_args(arguments)
    # JSON is UTF-8 in every locale. A character that cannot be printed must not end a command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if getattr(options, "json", False) else None, errors="backslashreplace")
    options.arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _carry_out(options)
    except KeyboardInterrupt:
        print("gridquake: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # Without this, Python would report the broken pipe again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:
        # After an uncaught exception Python would exit with status 1, which means a violation.
        from traceback import format_exc

        from gridquake.history.secrets import mask

        print(mask(format_exc()), end="", file=sys.stderr)
        return 3


def _carry_out(options: Namespace) -> int:
    from gridquake.cli.console import signs_of_life
    from gridquake.cli.defaults import fill_in_defaults
    from gridquake.history.errors import InputError
    from gridquake.report.text import printable
    from gridquake.runner.interrupts import interruptible
    from gridquake.runtimes.protocol import HarnessError

    try:
        with interruptible(), signs_of_life():
            fill_in_defaults(options)
            module = import_module(f"gridquake.cli.{_MODULES[options.command]}")
            return int(getattr(module, "list_" if options.command == "list" else options.command)(options))
    except (InputError, HarnessError) as error:
        print(printable(f"gridquake: {error}".splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
