"""A tool's arguments: their JSON schema, and reading them as models really send them."""

from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

import attrs

from swarm_dao_core import limits
from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import field_names, parse_json, read_as
from swarm_dao_core.text import camel, squash

T = TypeVar("T")
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def about(text: str) -> dict[str, str]:
    """Field metadata: a few words for the model. Every word is paid for on every request."""
    return {"about": text}


def schema_of(kind: type) -> dict[str, Any]:
    """The schema of an arguments class, flat and without `$ref`, which some providers refuse."""
    return _object(kind, nested=False)


def _object(kind: type, *, nested: bool) -> dict[str, Any]:
    properties = {}
    for field in attrs.fields(kind):
        described = {"description": field.metadata["about"]} if "about" in field.metadata else {}
        properties[camel(field.name)] = _schema(field.type, nested=nested) | described
    required = [camel(field.name) for field in attrs.fields(kind) if field.default is attrs.NOTHING]
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def _schema(kind: Any, *, nested: bool) -> dict[str, Any]:
    # Some hosts check arguments before we see them, so the schema allows an object as JSON text, and a null inside
    # a relayed object. Not so a list as text: hosts rewrite array-or-string into a shape that Gemini refuses.
    if isinstance(kind, UnionType):
        options = [option for option in get_args(kind) if nested or option is not NoneType]
        return _schema(options[0], nested=nested) if len(options) == 1 else {"type": [_TYPES[o] for o in options]}
    if get_origin(kind) is tuple:
        return {"type": "array", "items": _schema(get_args(kind)[0], nested=True)}
    if get_origin(kind) is dict:
        return {"type": ["object", "string"]}
    if attrs.has(kind):
        return _object(kind, nested=True)
    if issubclass(kind, StrEnum):
        return {"type": "string", "enum": [member.value for member in kind]}
    return {"type": _TYPES[kind]}


def read_arguments(kind: type[T], given: Mapping[str, Any], tool: str) -> T:
    names, properties = field_names(kind), schema_of(kind)["properties"]
    values = dict(given)
    for key, value in given.items():
        if isinstance(value, str) and (name := names.get(squash(key))):
            values[key] = _from_text(value, properties[camel(name)], f"The argument {key} of {tool}")
    return read_as(kind, values, f"The arguments of {tool}")


def _from_text(text: str, schema: Mapping[str, Any], where: str) -> object:
    wanted = schema["type"]
    if not text.strip() and (wanted != "string" or "enum" in schema):
        return None
    if wanted in ("string", ["integer", "string"]):
        return text
    if wanted == "array" and not text.lstrip().startswith("["):
        return [text]
    if wanted == "array" or isinstance(wanted, list):
        return parse_json(text, where, limit=limits.OUTPUTS_BYTES)
    with suppress(InputError):  # "3" or "true"; anything else is refused with its field's name
        return parse_json(text, where)
    return text
