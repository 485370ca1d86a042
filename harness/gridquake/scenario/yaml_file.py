"""Reads YAML into dataclasses, and gives every mistake its file and line.

A value is read as the type that its field asks for. So `on`, `no` and `1.10` stay text where text
is wanted, whatever YAML would have guessed.
"""

import dataclasses
import re
import types
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NoReturn, TypeVar, Union, get_args, get_origin, get_type_hints

import yaml

from gridquake.history.errors import InputError, unknown

T = TypeVar("T")
MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 100_000
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | list[tuple[Node, Node]] | None"
    kind: Literal["text", "list", "mapping", "nothing"]
    place: str = field(repr=False)

    def fail(self, message: str) -> NoReturn:
        raise InputError(f"{self.place}: {message}" if self.place else message)

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.fail(f"expected a single value, found {self._found()}")
        return self.value

    def items(self) -> "list[Node]":
        """A list of one may be written without its brackets."""
        if self.kind == "nothing":
            return []
        return self.value if self.kind == "list" else [self]  # type: ignore[return-value]

    def entries(self) -> "dict[str, tuple[Node, Node]]":
        if self.kind not in ("mapping", "nothing"):
            self.fail(f"expected `key: value` pairs, found {self._found()}")
        entries: dict[str, tuple[Node, Node]] = {}
        pairs: list[tuple[Node, Node]] = self.value or []  # type: ignore[assignment]
        for key, value in pairs:
            if key.text() in entries:
                key.fail(f"the key {key.text()!r} is given twice")
            entries[key.text()] = key, value
        return entries

    def substituted(self, variables: Mapping[str, str]) -> "Node":
        """Replaces each `$name` that is one of the variables, in keys too."""
        if isinstance(self.value, str):
            text = re.sub(r"\$(\w+)", lambda match: variables.get(match[1], match[0]), self.value)
            return Node(text, self.kind, self.place)
        if self.kind == "list":
            return Node([item.substituted(variables) for item in self.items()], self.kind, self.place)
        pairs = [(k.substituted(variables), v.substituted(variables)) for k, v in self.entries().values()]
        return Node(pairs or None, self.kind, self.place)

    def over(self, other: "Node", depth: int) -> "Node":
        """The other's entries, changed by these, to this depth. An entry with no value takes one away."""
        if not depth or (self.kind, other.kind) != ("mapping", "mapping"):
            return self
        entries = other.entries()
        for name, (key, value) in self.entries().items():
            entries[name] = key, value.over(entries[name][1], depth - 1) if name in entries else value
        return Node([pair for pair in entries.values() if pair[1].kind != "nothing"], self.kind, self.place)

    def _found(self) -> str:
        return {"text": repr(self.value), "list": "a list", "mapping": "a mapping", "nothing": "nothing"}[self.kind]


@dataclass(kw_only=True)
class Model:
    """A dataclass that is read from YAML. A field `as_` is written `as`."""

    # The field that a bare value fills, as in `finish: old`.
    shorthand: ClassVar[str | None] = None
    places: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def at(self, key: str, message: str) -> str:
        place = self.places.get(key) or self.places.get("")
        return f"{place}: {message}" if place else message

    def fail(self, key: str, message: str) -> NoReturn:
        raise InputError(self.at(key, message))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_nodes(path: Path) -> Node:
    try:
        root = yaml.compose(read_text(path), Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}{context}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep") from None
    if root is None:
        raise InputError(f"{path}:1: the file is empty")
    budget = iter(range(MAX_VALUES))

    def copy(node: yaml.Node, depth: int) -> Node:
        place = f"{path}:{node.start_mark.line + 1}"
        if depth > MAX_DEPTH:
            raise InputError(f"{place}: nested more than {MAX_DEPTH} deep")
        if next(budget, None) is None:
            raise InputError(f"{place}: more than {MAX_VALUES:,} values, once aliases are expanded")
        if isinstance(node, yaml.SequenceNode):
            return Node([copy(item, depth + 1) for item in node.value], "list", place)
        if isinstance(node, yaml.MappingNode):
            return Node([(copy(k, depth + 1), copy(v, depth + 1)) for k, v in node.value], "mapping", place)
        return Node(None, "nothing", place) if node.tag.endswith(":null") else Node(node.value, "text", place)

    return copy(root, 0)


def node_of(value: object) -> Node:
    """For a value that was written in Python. A key may end in `_`, as `is_` must."""
    if isinstance(value, Mapping):
        return Node([(node_of(str(k).rstrip("_")), node_of(v)) for k, v in value.items()], "mapping", "")
    if isinstance(value, list | tuple):
        return Node([node_of(item) for item in value], "list", "")
    return Node(None, "nothing", "") if value is None else Node(str(value), "text", "")


def decode(node: Node, wanted: type[T]) -> T:
    value: T = _decode(node, wanted)
    return value


def _decode(node: Node, wanted: Any) -> Any:
    origin, arguments = get_origin(wanted), get_args(wanted)
    if wanted is Node:
        return node
    if origin in (Union, types.UnionType):
        return None if node.kind == "nothing" else _decode(node, arguments[0])
    if origin is list:
        return [_decode(item, arguments[0]) for item in node.items()]
    if origin is dict:
        return {_decode(key, arguments[0]): _decode(value, arguments[1]) for key, value in node.entries().values()}
    if isinstance(wanted, type) and issubclass(wanted, Model):
        return _decode_model(node, wanted)
    try:
        return parse_text(node.text(), wanted)
    except ValueError as error:
        node.fail(str(error))


def parse_text(text: str, wanted: Any) -> Any:
    """Raises ValueError with a message for the user."""
    if get_origin(wanted) is Literal:
        if text not in get_args(wanted):
            raise ValueError(unknown("value", text, get_args(wanted)))
        return text
    if wanted is bool:
        if text.lower() not in _BOOLEANS:
            raise ValueError(f"expected true or false, found {text!r}")
        return _BOOLEANS[text.lower()]
    if wanted is int:
        if not re.fullmatch(r"[0-9][0-9_]{0,17}", text):
            raise ValueError(f"expected a whole number, found {text!r}")
        return int(text.replace("_", ""))
    return text if wanted is str else wanted.parse(text)


@cache
def _fields(model: type[Model]) -> dict[str, tuple["dataclasses.Field[Any]", Any]]:
    hints = get_type_hints(model)
    return {f.name.rstrip("_"): (f, hints[f.name]) for f in dataclasses.fields(model) if f.init and f.name != "places"}


def _decode_model(node: Node, model: type[Model]) -> Model:
    bare = model.shorthand and node.kind in ("text", "list")
    entries = {str(model.shorthand): (node, node)} if bare else node.entries()
    fields = _fields(model)  # type: ignore[arg-type]
    values, places = {}, {"": node.place}
    for key, (key_node, value) in entries.items():
        if key not in fields:
            key_node.fail(unknown("key", key, fields))
        definition, wanted = fields[key]
        values[definition.name], places[key] = _decode(value, wanted), value.place
    for key, (definition, _) in fields.items():
        required = definition.default is dataclasses.MISSING and definition.default_factory is dataclasses.MISSING
        if required and key not in entries:
            node.fail(f"the key {key!r} is missing")
    return model(**values, places=places)
