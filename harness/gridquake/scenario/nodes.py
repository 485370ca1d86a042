"""Reads a YAML file as a tree of text, in which each value knows its file and line.

No value is converted to a number or a date here. The field that receives the value decides its type.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn

import yaml

from gridquake.history.errors import InputError, looking_at, unknown

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 250_000
_CHARACTERS_PER_VALUE = 100
VARIABLE = re.compile(r"\$(\w+)")
_NOTHING = ("", "~", "null", "Null", "NULL")
# Compose files use the last two tags.
_TAGS = (None, "tag:yaml.org,2002:str", "!reset", "!override")
_QUOTE_IT = "put the value in quotes"
# Advice for a YAML error. Each key is text to look for in libyaml's message, or in the lines near the error.
_FIXES = {
    "```": "take out the ``` lines",
    "\xa0": "there is a no-break space here, as pasted from a page; type a plain space",
    "\t": "indent with spaces, not tabs",
    "cannot start any token": _QUOTE_IT,
    "mapping values are not allowed": f"check the indent; or if the value has `: ` in it, {_QUOTE_IT}",
    "expected key": "check the indent, and that quotes are around the whole value",
    "expected '-'": "check the indent",
    "sequence entries are not allowed": "start each `-` on a line of its own",
    "expected ','": f"close the bracket; or {_QUOTE_IT}",
    "expected ':'": "write `key: value`, with a space after the colon",
    "expected alphabetic": _QUOTE_IT,
    "nesting depth": f"do not nest more than the limit of {MAX_DEPTH} deep",
    "end of stream": "close the quote",
    "escape character": "use single quotes, in which a backslash is plain text",
}


class Allowance:
    """Limits how much a file may grow. Aliases, cases and repeats share one limit, so that they cannot multiply."""

    def __init__(self) -> None:
        self._left = float(MAX_VALUES)

    def spend(self, place: str, text: str = "") -> None:
        self._left -= 1 + len(text) / _CHARACTERS_PER_VALUE
        if self._left < 0:
            _fail(place, f"more than the limit of {MAX_VALUES:,} values, once aliases, cases and repeats are expanded")


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | list[tuple[Node, Node]] | None"
    kind: Literal["text", "list", "mapping", "nothing"]
    place: str = field(repr=False)
    allowance: Allowance = field(repr=False, compare=False)

    def fail(self, message: str) -> NoReturn:
        _fail(self.place, message)

    def text(self) -> str:
        if not isinstance(self.value, str):
            fix = f"; if that is meant as text, {_QUOTE_IT}" if self.value else "; give a value, or remove the key"
            self.fail(f"expected a single value, found {self._found()}{fix}")
        return self.value

    def items(self) -> "list[Node]":
        """Returns the items of a list. A list of one item may be written without brackets."""
        if self.kind == "nothing":
            return []
        return self.value if self.kind == "list" else [self]  # type: ignore[return-value]

    def entries(self) -> "dict[str, tuple[Node, Node]]":
        if self.kind not in ("mapping", "nothing"):
            self.fail(f"expected `key: value` pairs, found {self._found()}")
        entries: dict[str, tuple[Node, Node]] = {}
        pairs: list[tuple[Node, Node]] = self.value or []  # type: ignore[assignment]
        for key, value in pairs:
            if (name := key.text()) in entries:
                key.fail(f"the key {name!r} is given twice")
            entries[name] = key, value
        return entries

    def get(self, key: str) -> "Node":
        """Returns the value of a key, or a node of the kind `nothing` if the key is missing."""
        entry = self.entries().get(key)
        return entry[1] if entry else self.emptied()

    def emptied(self) -> "Node":
        return Node(None, "nothing", self.place, self.allowance)

    def without(self, key: str) -> "Node":
        return self._with_value([pair for name, pair in self.entries().items() if name != key])

    def walk(self, depth: int = 0) -> "Iterator[tuple[Node, int]]":
        """Yields this node and all the nodes inside it, each with its depth."""
        yield self, depth
        held: Any = self.value if isinstance(self.value, list) else ()
        for node in (node for pair in held for node in pair) if self.kind == "mapping" else held:
            yield from node.walk(depth + 1)

    def substituted(self, variables: Mapping[str, str], but_under: str | None = None) -> "Node":
        """Replaces each `$name` that is one of the variables, in keys too."""

        def replacement(match: re.Match[str]) -> str:
            self.allowance.spend(self.place, text := variables.get(match[1], match[0]))
            return text

        if isinstance(self.value, str):
            self.allowance.spend(self.place, self.value)
            return self._with_value(VARIABLE.sub(replacement, self.value)) if "$" in self.value else self
        self.allowance.spend(self.place)
        if self.kind == "mapping":
            return self._with_value(
                [
                    (key.substituted(variables), value.substituted({} if name == but_under else variables, but_under))
                    for name, (key, value) in self.entries().items()
                ]
            )
        return (
            self._with_value([item.substituted(variables, but_under) for item in self.items()]) if self.value else self
        )

    def over(self, other: "Node", depth: int) -> "Node":
        """Returns the entries of `other`, overridden by this node's entries down to `depth`.

        An entry with no value removes the entry of the same name.
        """
        if not depth or (self.kind, other.kind) != ("mapping", "mapping"):
            return self
        entries = other.entries()
        for name, (key, value) in self.entries().items():
            if name in entries and value.kind == "nothing":
                del entries[name]
            elif depth == 1 and value.kind == "nothing":
                key.fail(f"there is nothing to take away: {unknown('entry', name, entries)}")
            else:
                entries[name] = key, value.over(entries[name][1], depth - 1) if name in entries else value
        return self._with_value(list(entries.values()))

    def _with_value(self, value: "str | list[Node] | list[tuple[Node, Node]]") -> "Node":
        return Node(value, self.kind, self.place, self.allowance)

    def _found(self) -> str:
        found = {"list": "a list", "mapping": "a mapping", "nothing": "nothing"}
        return found.get(self.kind) or f"{self.value!r:.80}"


def _fail(place: str, message: str) -> NoReturn:
    raise InputError(f"{place}: {message}" if place else message) from None


def read_text(path: Path) -> str:
    with looking_at(path), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        _fail(str(path), f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        _fail(_place_at(path, error.object, error.start), "not UTF-8 text; save it as UTF-8")


def _place_at(path: Path, data: bytes, offset: int) -> str:
    line = data.count(b"\n", 0, offset) + 1
    return f"{path}:{line}"


def read_nodes(path: Path) -> Node:
    text = read_text(path)
    try:
        return _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        clues = "".join([str(error.problem), *text.splitlines()[max(0, line - 2) : line]])
        fix = next((f"; {fix}" for clue, fix in _FIXES.items() if clue in clues), "")
        _fail(f"{path}:{line}", f"not valid YAML: {error.problem}{context}{fix}")
    except yaml.reader.ReaderError as error:
        _fail(_place_at(path, text.encode(), error.position), f"not valid YAML: {error.reason}; save it as plain UTF-8")


class _Builder:
    """Builds nodes from libyaml's events. libyaml's own tree is not used, because it is built whole before any limit
    can be checked, and deep nesting crashes it.
    """

    def __init__(self, path: Path, text: str) -> None:
        self._path = str(path)
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, Node] = {}
        self._allowance = Allowance()

    def document(self) -> Node:
        # Skip empty documents. A `---` at the end of a file starts an empty document.
        roots = (self._node(next(self._events), 0) for it in self._events if isinstance(it, yaml.DocumentStartEvent))
        filled = (root for root in roots if root.kind != "nothing")
        if not (root := next(filled, None)):
            _fail(f"{self._path}:1", "the file is empty")
        if second := next(filled, None):
            second.fail("a second document begins; take out the `---`, or move the document to its own file")
        return root

    def _node(self, event: Any, depth: int) -> Node:
        place = f"{self._path}:{event.start_mark.line + 1}"
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                # The message does not quote the alias, because it may be a password that begins with `*`.
                anchors = f"; the anchors so far are {', '.join(self._anchors):.200}" * bool(self._anchors)
                _fail(place, f"unknown alias{anchors}. If the `*` is text, {_QUOTE_IT}")
            for node, its_depth in self._anchors[event.anchor].walk(depth):
                self._admit(place, its_depth, node.value if isinstance(node.value, str) else "")
            return self._anchors[event.anchor]
        if event.tag not in _TAGS:
            _fail(place, f"YAML reads a leading `!` as a tag, and would drop the `!`; {_QUOTE_IT}")
        self._admit(place, depth, text := getattr(event, "value", ""))
        if isinstance(event, yaml.SequenceStartEvent):
            node = Node(list(self._children(depth + 1)), "list", place, self._allowance)
        elif isinstance(event, yaml.MappingStartEvent):
            held = self._children(depth + 1)
            node = Node(_merged(list(zip(held, held, strict=True))), "mapping", place, self._allowance)
        elif text in _NOTHING and not (event.style or event.tag):
            node = Node(None, "nothing", place, self._allowance)
        else:
            node = Node(text, "text", place, self._allowance)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth)

    def _admit(self, place: str, depth: int, text: str) -> None:
        if depth > MAX_DEPTH:
            _fail(place, f"nested more than the limit of {MAX_DEPTH} deep")
        if "\0" in text:
            _fail(place, "no command or name can hold a NUL; use single quotes, in which a backslash is plain text")
        self._allowance.spend(place, text)


def _merged(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """Expands `<<`, which merges in other mappings. A mapping's own keys win, and then the earliest merged keys."""
    own = [pair for pair in pairs if pair[0].value != "<<"]
    brought: dict[str, tuple[Node, Node]] = {}
    for other in (other for key, others in pairs if key.value == "<<" for other in others.items()):
        for name, pair in other.entries().items():
            brought.setdefault(name, pair)
    for key, _ in own if brought else ():
        brought.pop(key.text(), None)
    return [*brought.values(), *own]
