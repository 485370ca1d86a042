"""The `format` that each of the users' files may state."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from gridquake.scenario.nodes import Node, read_nodes
from gridquake.scenario.yaml_file import Between, Model, decode

FORMAT_VERSION = 1


@dataclass(kw_only=True)
class Versioned(Model):
    # The version of the file's format.
    format: Annotated[int, Between(1, FORMAT_VERSION)] = FORMAT_VERSION


def read_versioned(path: Path) -> Node:
    return checked_format(read_nodes(path))


def checked_format(root: Node) -> Node:
    """Checks `format` before any other key, because the unknown keys of a newer file are not the user's mistake."""
    if (given := root.get("format")).kind != "nothing" and decode(given, int) > FORMAT_VERSION:
        given.fail(f"format {given.text()} needs a newer gridquake; this version reads format {FORMAT_VERSION}")
    return root
