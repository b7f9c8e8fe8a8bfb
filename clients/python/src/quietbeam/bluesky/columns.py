"""A scan's columns, gathered from Bluesky's readings."""

import math
from collections.abc import Mapping
from typing import Any, cast

from ..fields import DenoiseFields


class Columns:
    """`keys` maps the service's columns (`x`, `y`, `sigma`, `exposure`) to the fields that hold them."""

    def __init__(self, **keys: str | None) -> None:
        self._keys = {column: key for column, key in keys.items() if key is not None}
        self.values: dict[str, list[float]] = {column: [] for column in self._keys}

    def absent_from(self, data: Mapping[str, Any]) -> list[str]:
        return [key for key in self._keys.values() if key not in data]

    def append(self, data: Mapping[str, Any]) -> None:
        for column, key in self._keys.items():
            self.values[column].append(_number(data[key]))

    def __len__(self) -> int:
        return len(self.values["y"])

    def request(self, options: DenoiseFields) -> DenoiseFields:
        """The options, with a copy of the columns."""
        return cast(DenoiseFields, {**options, **{column: list(values) for column, values in self.values.items()}})


def _number(value: Any) -> float:
    """A reading that is no single number counts as missing."""
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError):
        return math.nan
