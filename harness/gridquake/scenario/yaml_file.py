"""Reads YAML into dataclasses, and reports each mistake with its file and line.

A value is read as the type of its field. So `on`, `no` and `1.10` stay text in a text field, although YAML would
convert them. The editors' schemas are built from the same types.
"""

import dataclasses
import re
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    NoReturn,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from gridquake.history.errors import InputError, unknown
from gridquake.scenario.nodes import Allowance, Node

T = TypeVar("T")
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
WHOLE_NUMBER = "[0-9][0-9_]{0,17}"


class Between(NamedTuple):
    """Limits a number to a range, as in `Annotated[int, Between(1, 99)]`."""

    least: int
    most: int

    def check(self, number: int) -> None:
        if not self.least <= number <= self.most:
            raise ValueError(f"give a number from {self.least} to {self.most}, not {number}")


class Like(NamedTuple):
    """Limits text to a pattern, as in `Annotated[str, Like("[a-z]+", "name: use small letters")]`."""

    pattern: str
    what: str

    def check(self, text: str) -> None:
        if not re.fullmatch(self.pattern, text):
            # Do not quote text of several lines, because it may be a private key that was given as a setting.
            shown = "this" if "\n" in text.strip() else f"{text!r:.80}"
            raise ValueError(f"{shown} is not a valid {self.what}")


class Listed(NamedTuple):
    """Lists the names that an editor offers. The model itself checks which of the names are valid."""

    names: tuple[str, ...]

    def check(self, text: str) -> None:
        pass


@dataclass(kw_only=True)
class Model:
    """A dataclass that is read from YAML. A field `as_` is written `as`.

    The comment above a field is its description in the schema.
    """

    # The field that a bare value fills, as in `finish: old`.
    shorthand: ClassVar[str | None] = None
    # The file and line of each key. The place of the model itself is under "".
    places: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    # The file and line of each item that is not on the same line as its key.
    item_places: dict[tuple[str, str], str] = field(default_factory=dict, repr=False, compare=False)

    def at(self, key: str, message: str, item: str = "") -> str:
        place = self.item_places.get((key, item)) or self.places.get(key) or self.places.get("")
        return f"{place}: {message}" if place else message

    def fail(self, key: str, message: str, item: str = "") -> NoReturn:
        raise InputError(self.at(key, message, item))


class Field(NamedTuple):
    name: str
    wanted: Any
    is_required: bool


@cache
def fields_of(model: Any) -> dict[str, Field]:
    """Returns a model's fields, by the keys that they have in a file."""
    hints, missing = get_type_hints(model, include_extras=True), dataclasses.MISSING
    return {
        it.name.rstrip("_"): Field(it.name, hints[it.name], it.default is missing and it.default_factory is missing)
        for it in dataclasses.fields(model)
        if it.init and it.name not in Model.__dataclass_fields__
    }


def is_optional(wanted: Any) -> bool:
    return get_origin(wanted) in (Union, types.UnionType)


def node_of(value: object, allowance: Allowance | None = None) -> Node:
    """Converts a Python value to a node. A final `_` is removed from each key, so `is_` becomes `is`."""
    allowance = allowance or Allowance()
    if isinstance(value, Mapping):
        pairs = [(node_of(str(key).rstrip("_"), allowance), node_of(its, allowance)) for key, its in value.items()]
        return Node(pairs, "mapping", "", allowance)
    if isinstance(value, list | tuple):
        return Node([node_of(item, allowance) for item in value], "list", "", allowance)
    return Node(None, "nothing", "", allowance) if value is None else Node(str(value), "text", "", allowance)


def decode(node: Node, wanted: type[T]) -> T:
    value: T = _decoder(wanted)(node)  # type: ignore[arg-type]
    return value


@cache
def _decoder(wanted: Any) -> Callable[[Node], Any]:
    origin, arguments = get_origin(wanted), get_args(wanted)
    if wanted is Node or (origin is Annotated and arguments[0] is Node):
        return lambda node: node
    if is_optional(wanted):
        read = _decoder(arguments[0])
        return lambda node: None if node.kind == "nothing" else read(node)
    if origin is list:
        read = _decoder(arguments[0])
        return lambda node: list(map(read, node.items()))
    if origin is dict:
        read_key, read = map(_decoder, arguments)
        return lambda node: {read_key(key): read(value) for key, value in node.entries().values()}
    return partial(_decode_model if isinstance(wanted, type) and issubclass(wanted, Model) else _decode_text, wanted)


def _decode_text(wanted: Any, node: Node) -> Any:
    try:
        return parse_text(node.text(), wanted)
    except ValueError as error:
        node.fail(str(error))


def parse_text(text: str, wanted: Any) -> Any:
    """Converts text to the wanted type. Raises ValueError with a message for the user."""
    if wanted is str:
        return text
    if wanted is bool:
        if text.lower() not in BOOLEANS:
            raise ValueError(f"expected true or false, found {text!r:.80}")
        return BOOLEANS[text.lower()]
    if wanted is int:
        if not re.fullmatch(WHOLE_NUMBER, text):
            raise ValueError(f"expected a whole number, found {text!r:.80}")
        return int(text.replace("_", ""))
    origin, arguments = get_origin(wanted), get_args(wanted)
    if origin is Annotated:
        arguments[1].check(value := parse_text(text, arguments[0]))
        return value
    if origin is Literal:
        if text not in arguments:
            raise ValueError(unknown("value", text, arguments))
        return text
    return wanted.parse(text)


def _decode_model(model: Any, node: Node) -> Model:
    bare = model.shorthand and node.kind in ("text", "list")
    fields = fields_of(model)
    if node.kind == "text" and not bare:
        keys = ", ".join(f"{key}: ..." for key in [*fields][:2] if key != "format")
        node.fail(f"expected `key: value` pairs, as in {{{keys}}}, found {node.text()!r:.80}")
    entries = {str(model.shorthand): (node, node)} if bare else node.entries()
    values, places, item_places = {}, {"": node.place}, {}
    for key, (key_node, value) in entries.items():
        if key not in fields:
            key_node.fail("put a space after the colon" if ":" in key else unknown("key", key, fields))
        values[fields[key].name], places[key] = _decoder(fields[key].wanted)(value), key_node.place
        for item in [name for name, _ in value.entries().values()] if value.kind == "mapping" else value.items():
            if item.place != key_node.place and isinstance(item.value, str):
                item_places[key, item.value] = item.place
    for key, its in fields.items():
        if its.is_required and key not in entries:
            node.fail(f"the key {key!r} is missing")
        if its.is_required and values[its.name] in ("", [], {}):
            entries[key][0].fail(f"the key {key!r} is empty")
    made: Model = model(**values, places=places, item_places=item_places)
    return made
