"""Builds JSON Schemas for editors from the models that read the files.

A schema accepts every file that the reader accepts. Only the reader makes the checks that involve several values, such
as whether a job has been submitted.
"""

import inspect
import re
from typing import Annotated, Any, Literal, get_args, get_origin

from gridquake.scenario.model import ScenarioFile, SweepFile
from gridquake.scenario.nodes import VARIABLE
from gridquake.scenario.steps import STEPS, Repeat
from gridquake.scenario.yaml_file import BOOLEANS, WHOLE_NUMBER, Between, Like, Listed, Model, fields_of, is_optional

Schema = dict[str, Any]

# The reader accepts a number or a boolean as text, exactly as it is written.
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_NOTHING: Schema = {"type": "null"}
_WITH_VARIABLE: Schema = {"type": "string", "pattern": VARIABLE.pattern}
_COMMENTED_FIELD = re.compile(r"((?:^    # .*\n)+)    (\w+):", re.MULTILINE)


def schema_of(model: type[Model]) -> Schema:
    writer = _Writer()
    return _document(writer.model(model), writer)


def layered_schema_of(model: type[Model], depth: int) -> Schema:
    """Returns the schema of a file that may override, down to `depth`, the file that it `extends`."""
    writer = _Writer()
    cases = {"if": _having("extends"), "then": writer.model(model, depth), "else": writer.model(model)}
    return _document({"type": "object", **cases}, writer)


def scenario_schema() -> Schema:
    writer = _Writer(has_variables=True)
    verbs = {verb: writer.of(model) for verb, model in (*STEPS.items(), ("repeat", Repeat))}
    bare = [verb for verb, model in STEPS.items() if not _required(model)]
    step = {"type": "object", "minProperties": 1, "maxProperties": 1, **writer.keys(verbs)}
    writer.definitions["step"] = _by_type("object", step, writer.or_variable({"enum": bare}))
    writer.definitions["lane"] = _one_or_many(_reference("step"))
    axes = {"type": "object", "additionalProperties": _one_or_many(_TEXT)}
    writer.definitions["matrix"] = _by_type("array", {"items": {"type": "object", "additionalProperties": _TEXT}}, axes)
    cases = {"if": _having("sweep"), "then": writer.model(SweepFile), "else": writer.model(ScenarioFile)}
    return _document({"type": "object", **cases}, writer)


class _Writer:
    def __init__(self, *, has_variables: bool = False) -> None:
        self.definitions: dict[str, Schema] = {}
        self._has_variables = has_variables

    def of(self, wanted: Any, depth: int = 0) -> Schema:
        """Returns the schema of a type. Down to `depth`, a mapping's entries may be missing or have no value."""
        origin, arguments = get_origin(wanted), get_args(wanted)
        if is_optional(wanted):
            return _or_nothing(self.of(arguments[0], depth))
        if origin is list:
            return _or_nothing(_one_or_many(self.of(arguments[0])))
        if origin is dict:
            names, values = self.of(arguments[0]), self._entry(arguments[1], depth)
            offered = {"properties": dict.fromkeys(names["enum"], values)} if "enum" in names else {}
            return {"type": ["object", "null"], "propertyNames": names, **offered, "additionalProperties": values}
        if origin is Annotated and isinstance(arguments[1], str):
            return _reference(arguments[1])
        if not (isinstance(wanted, type) and issubclass(wanted, Model)):
            return self.or_variable(_text(wanted))
        if depth:
            return self.model(wanted, depth)
        if wanted.__name__ not in self.definitions:
            self.definitions[wanted.__name__] = self.model(wanted)
        return _reference(wanted.__name__)

    def model(self, model: Any, depth: int = 0) -> Schema:
        comments, fields, required = _comments(model), fields_of(model), [] if depth else _required(model)
        values = {key: self._entry(it.wanted, depth) | comments.get(it.name, {}) for key, it in fields.items()}
        schema = {"type": "object" if required else ["object", "null"], **self.keys(values)}
        if required and self._has_variables:
            # A key that is a variable may become any key, so no key is required then.
            schema |= {"if": {"propertyNames": {"not": _WITH_VARIABLE}}, "then": {"required": required}}
        elif required:
            schema["required"] = required
        if model.shorthand:
            schema = _by_type(["object", "null"], schema, values[model.shorthand])
        return _described(model) | schema

    def keys(self, values: dict[str, Schema]) -> Schema:
        variables = {"patternProperties": {VARIABLE.pattern: True}} if self._has_variables else {}
        return {"properties": values, **variables, "additionalProperties": False}

    def or_variable(self, schema: Schema) -> Schema:
        return {"if": _WITH_VARIABLE, "else": schema} if self._has_variables and schema != _TEXT else schema

    def _entry(self, wanted: Any, depth: int) -> Schema:
        return _or_nothing(self.of(wanted, depth - 1)) if depth else self.of(wanted)


def _text(wanted: Any) -> Schema:
    origin, arguments = get_origin(wanted), get_args(wanted)
    if origin is Literal:
        return {"enum": list(arguments)}
    match arguments[1] if origin is Annotated else None:
        case Between(least, most):
            return _text(int) | {"minimum": least, "maximum": most}
        case Like(pattern, _):
            return _TEXT | _fitting(pattern)
        case Listed(names):
            return {"enum": list(names)}
    if wanted is bool:
        return {"enum": [True, False, *(case(it) for it in BOOLEANS for case in (str.lower, str.title, str.upper))]}
    if wanted is int:
        return {"type": ["integer", "string"], "minimum": 0, **_fitting(WHOLE_NUMBER)}
    if wanted is str:
        return _TEXT
    # A count may be a bare number, but a duration may not.
    types = ["string", "integer"] if re.fullmatch(wanted.form, "1") else "string"
    return _described(wanted) | {"type": types, **_fitting(wanted.form)}


def _fitting(pattern: str) -> Schema:
    return {"pattern": f"^(?:{pattern})$"}


def _by_type(types: str | list[str], then: Schema, otherwise: Schema) -> Schema:
    """Chooses a schema by the value's type. Unlike `anyOf`, this lets an editor give a precise error."""
    return {"if": {"type": types}, "then": then, "else": otherwise}


def _one_or_many(item: Schema) -> Schema:
    return _by_type("array", {"items": item}, item)


def _or_nothing(schema: Schema) -> Schema:
    return {"if": _NOTHING, "else": schema}


def _having(key: str) -> Schema:
    return {"required": [key]}


def _reference(name: str) -> Schema:
    # Editors know draft 7 best. In that draft, the keys beside a `$ref` are ignored, so wrap the `$ref`.
    return {"allOf": [{"$ref": f"#/definitions/{name}"}]}


def _required(model: Any) -> list[str]:
    return [key for key, its in fields_of(model).items() if its.is_required]


def _described(kind: type) -> Schema:
    text = inspect.cleandoc(kind.__doc__ or "")
    # Python uses the signature as the docstring of a dataclass that has no docstring.
    return {} if not text or text.startswith(f"{kind.__name__}(") else {"description": text}


def _comments(model: type[Model]) -> dict[str, Schema]:
    sources = (inspect.getsource(base) for base in reversed(model.__mro__) if issubclass(base, Model))
    found = (pair for source in sources for pair in _COMMENTED_FIELD.findall(source))
    return {name: {"description": " ".join(comment.replace("    # ", "").split())} for comment, name in found}


def _document(schema: Schema, writer: _Writer) -> Schema:
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "definitions": writer.definitions}
