"""Values to and from camelCase JSON, exactly as the record stores them."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache
from types import NoneType
from typing import Any, TypeVar, get_args

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from .text import camel

T = TypeVar("T")
_LARGEST = 2**53  # past it, neither other JSON readers nor our sums are exact
_SCALARS: dict[type, str] = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


def strict_converter(*, detailed: bool) -> cattrs.Converter:
    """A converter that never turns "false" into True, null into "None" or 7.9 into 7."""
    converter = cattrs.Converter(detailed_validation=detailed, unstruct_collection_overrides={tuple: list})
    for scalar in _SCALARS:
        converter.register_structure_hook(scalar, _number if scalar in {int, float} else _exactly)
    converter.register_structure_hook(StrEnum, lambda value, kind: kind(value))  # or it would count as str
    return converter


def _is_tuple(kind: object) -> bool:
    return getattr(kind, "__origin__", None) is tuple


def _exactly(value: object, kind: type) -> Any:
    if type(value) is kind:
        return value
    raise TypeError(f"must be {_SCALARS.get(kind, 'a list')}")


def _number(value: Any, kind: type) -> Any:
    if type(value) is not int:
        _exactly(value, kind)
    if abs(value) < _LARGEST:  # which NaN is not
        return value
    raise ValueError("is out of range")


def _renames(kind: type) -> dict[str, Any]:
    return {field.name: override(rename=camel(field.name)) for field in attrs.fields(kind)}


@cache
def _converter(*, sparse: bool) -> cattrs.Converter:
    converter = strict_converter(detailed=False)

    @cache
    def reader(kind: type) -> Callable[..., Any]:
        return make_dict_structure_fn(kind, converter, _cattrs_forbid_extra_keys=True, **_renames(kind))

    @cache
    def writer(kind: type) -> Callable[..., Any]:
        return make_dict_unstructure_fn(kind, converter, _cattrs_omit_if_default=sparse, **_renames(kind))

    # cattrs looks up the hook for each item of these anew, which is a third of the cost of reading the log.
    def list_reader(kind: type) -> Callable[..., Any]:
        item = get_args(kind)[0]
        read = converter.get_structure_hook(item)
        return lambda items, _kind: tuple([read(one, item) for one in _exactly(items, list)])

    def optional_reader(kind: type) -> Callable[..., Any]:
        [inner] = set(get_args(kind)) - {NoneType}
        read = converter.get_structure_hook(inner)
        return lambda value, _kind: None if value is None else read(value, inner)

    converter.register_structure_hook_factory(_is_tuple, list_reader)
    converter.register_structure_hook_factory(lambda kind: NoneType in get_args(kind), optional_reader)
    converter.register_structure_hook_factory(attrs.has, reader)
    converter.register_unstructure_hook_factory(attrs.has, writer)
    if sparse:  # it is JSON already, and only on its way to a file
        converter.register_unstructure_hook_func(lambda kind: kind == dict[str, Any], lambda data: data)
    return converter


def to_stored(value: object) -> Any:
    """JSON data without the fields that are at their default. Those defaults are part of the format."""
    return _converter(sparse=True).unstructure(value)


def from_stored(data: object, kind: type[T]) -> T:
    return _converter(sparse=True).structure(data, kind)


def to_json(value: object) -> Any:
    """JSON data with every field, for output."""
    return _converter(sparse=False).unstructure(value)
