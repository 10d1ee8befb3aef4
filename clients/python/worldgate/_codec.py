"""Values to JSON payloads and back, by their declared types."""

import dataclasses
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NewType, get_type_hints

from pydantic_core import SchemaSerializer, ValidationError, from_json, to_json

from worldgate._errors import InvalidValue
from worldgate.v1.common_pb2 import Payload

if TYPE_CHECKING:
    from pydantic import TypeAdapter

JSON = "application/json"
# What pydantic writes in place of a SecretStr.
_MASKED_SECRET = b'"**********"'
_PLAIN = SchemaSerializer({"type": "any"})


class Codec:
    """Writes and reads one type. `what` names the value in errors."""

    def __init__(self, declared: Any) -> None:
        self._declared = declared

    def encode(self, value: Any, what: str) -> Payload:
        """Refuses what `decode` could not read back."""
        try:
            if self._declared is Any:
                data = to_json(value, bytes_mode="base64", round_trip=True)
                from_json(data)
            else:
                data = self._adapter.dump_json(value, by_alias=True, round_trip=True, warnings=False)
                _require_same(value, self._adapter.validate_json(data))
            if _MASKED_SECRET in data:
                _require_no_secret(value)
            _require_finite(data)
            if value is not None and b"null" in data:
                _require_finite_models(value)
        except ValidationError as error:
            raise InvalidValue(f"{what} does not fit its declared type: {_explain(error)}") from None
        except Exception as error:
            raise InvalidValue(f"{what} cannot be stored as JSON: {_explain(error)}") from None
        return Payload(data=data, content_type=JSON)

    def decode(self, payload: Payload, what: str) -> Any:
        data = payload.data or b"null"
        try:
            return from_json(data) if self._declared is Any else self._adapter.validate_json(data)
        except Exception as error:
            raise InvalidValue(f"{what} cannot be read: {_explain(error)}") from None

    @cached_property
    def _adapter(self) -> "TypeAdapter[Any]":
        from pydantic import ConfigDict, TypeAdapter

        config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
        # TypeAdapter takes no config for a bare dataclass or model, but passes it down to a wrapped one.
        wrap: Callable[[str, Any], Any] = NewType
        return TypeAdapter(wrap("Value", self._declared), config=config)


UNTYPED = Codec(Any)


def _require_same(value: Any, read_back: Any) -> None:
    """pydantic lets str and bytes stand in for each other, and takes the first class of a union that fits."""
    # Some types, such as arrays, cannot say whether they are equal.
    with suppress(Exception):
        if value == read_back:
            return
    is_other_class = _is_record(value) and _is_record(read_back) and not _is_kind_of(value, type(read_back))
    if is_other_class or {type(value), type(read_back)} == {str, bytes}:
        raise ValueError(f"{type(value).__name__} would come back as {type(read_back).__name__}")
    if isinstance(value, list | tuple) and isinstance(read_back, list | tuple):
        for pair in zip(value, read_back, strict=False):
            _require_same(*pair)
        return
    before, after = _members(value), _members(read_back)
    for name in before.keys() & after.keys():
        if _is_left_at_default(read_back, name) and before[name] != after[name]:
            raise ValueError(f"its field {name} would come back as the default")
        _require_same(before[name], after[name])


def _is_record(value: Any) -> bool:
    return dataclasses.is_dataclass(value) or hasattr(value, "model_fields_set")


def _is_kind_of(value: Any, kind: type) -> bool:
    """A generic model is a class of its own for each argument."""
    return isinstance(value, getattr(kind, "__pydantic_generic_metadata__", {}).get("origin") or kind)


def _is_left_at_default(model: Any, name: str) -> bool:
    """As when a field is written under an alias that it is not read from."""
    if not hasattr(model, "model_fields_set") or name in model.model_fields_set:
        return False
    return not type(model).model_fields[name].exclude


def _members(value: Any) -> dict[Any, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if hasattr(value, "model_fields_set"):
        return {name: getattr(value, name, None) for name in type(value).model_fields}
    return value if isinstance(value, dict) else {}


def _require_no_secret(value: Any) -> None:
    if hasattr(value, "get_secret_value"):
        raise ValueError("it holds a secret. Pass a reference, and look the secret up in a step")
    for item in value if isinstance(value, list | tuple | set | frozenset) else _members(value).values():
        _require_no_secret(item)


def _require_finite_models(value: Any) -> None:
    """A pydantic model writes NaN as null."""
    # A set of models has no plain form.
    with suppress(TypeError):
        _require_finite(to_json(_PLAIN.to_python(value), bytes_mode="base64", serialize_unknown=True))


def _require_finite(data: bytes) -> None:
    try:
        if b"NaN" in data or b"Infinity" in data:
            from_json(data, allow_inf_nan=False)
    except ValueError:
        raise ValueError("JSON has no NaN or infinity") from None


def _explain(error: Exception) -> str:
    """Leaves the value itself out, since it may be a secret."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{first['msg']} (at {place})" if place else first["msg"]


@lru_cache(maxsize=1024)
def codec_of(declared: Any) -> Codec:
    return UNTYPED if declared is Any else Codec(declared)


def declared_type(function: Callable[..., Any], parameter: str) -> Any:
    """The annotation of one parameter, or of "return". The others need not be resolvable."""
    annotation = getattr(function, "__annotations__", {}).get(parameter, Any)
    holder = SimpleNamespace(__annotations__={parameter: annotation})
    scope = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return get_type_hints(holder, scope, include_extras=True)[parameter]
    except NameError as error:
        raise InvalidValue(
            f"The type {annotation!r} of {function.__qualname__} is needed at run time: {error}. "
            "Define or import it at the top of the module."
        ) from None


_result_codecs: dict[tuple[Any, Any], Codec] = {}


def result_codec(function: Callable[..., Any]) -> Codec:
    """By the function's return annotation."""
    while isinstance(function, partial):
        function = function.func
    if isinstance(function, type):
        return codec_of(function)
    if not inspect.isroutine(function) and not hasattr(function, "__wrapped__"):
        function = type(function).__call__
    annotation = getattr(function, "__annotations__", {}).get("return", Any)
    # Closures are made anew for each run, so the key is what their annotation means, not the function.
    key = (getattr(function, "__module__", None), annotation)
    if (codec := _result_codecs.get(key)) is None:
        codec = _result_codecs[key] = codec_of(declared_type(function, "return"))
    return codec
