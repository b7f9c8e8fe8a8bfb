"""Typed views of JSON objects, whose fields are converted when they are first read."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[np.float64]


class View:
    """`json` is the object as the service sent it."""

    def __init__(self, json: Mapping[str, Any]) -> None:
        self.json = json

    def __repr__(self) -> str:
        names = [name for name in self.json if isinstance(getattr(type(self), name, None), Field)]
        return f"{type(self).__name__}({', '.join(f'{name}={_brief(getattr(self, name))}' for name in names)})"


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"<{' × '.join(map(str, value.shape))} numbers>"
    return f"<{len(value)} items>" if isinstance(value, list) and len(value) > 4 else repr(value)


class Field(Generic[T]):
    """The JSON field of this attribute's name."""

    def __init__(self, convert: Callable[[Any], T]) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: View | None, owner: type) -> T:
        if view is None:
            return self  # type: ignore[return-value]
        value = vars(view)[self._name] = self._convert(view.json.get(self._name))
        return value


def array(values: Any) -> Array:
    """A missing value becomes NaN."""
    return np.array(values, dtype=np.float64)


def optional(convert: Callable[[Any], T]) -> Field[T | None]:
    return Field(lambda value: None if value is None else convert(value))


def many(convert: Callable[[Any], T]) -> Field[list[T]]:
    """A list, which is empty if the field is absent."""

    def each(values: Iterable[Any] | None) -> list[T]:
        return [convert(value) for value in values or ()]

    return Field(each)


def mapping(value: Mapping[str, Any] | None) -> dict[str, Any]:
    return dict(value or {})
