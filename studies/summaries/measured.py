"""Sample complexities as a flat list of points, for the laws that are fitted to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

type Row = dict[str, Any]
"""One line of a result: the coordinates that it is about, then its values. NaN and ``None`` are unknown."""


@dataclass(frozen=True)
class Points:
    """Some of a study's sample complexities. ``value`` is NaN where it is censored, and so is a missing bound."""

    columns: dict[str, np.ndarray]
    """The coordinates, ``value``, ``low``, ``high``, and those of ``theory``, ``states`` and ``pi_min`` that exist."""
    axes: tuple[str, ...]

    @classmethod
    def of(cls, results: xr.Dataset) -> Points:
        sizes = dict(results.sample_complexity.sizes)
        axes = tuple(map(str, sizes))
        names = {name: name for name in (*axes, "states", "pi_min")} | {"value": "sample_complexity"}
        names |= {end: f"sample_complexity_{end}" for end in ("low", "high", "theory")}
        columns = {
            key: results.variables[name].to_base_variable().set_dims(sizes).values.ravel()
            for key, name in names.items()
            if name in results.variables and set(results[name].dims) <= set(sizes)
        }
        return cls(columns, axes)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["value"])

    def take(self, chosen: np.ndarray | list[int]) -> Points:
        return Points({name: values[chosen] for name, values in self.columns.items()}, self.axes)

    def at(self, index: int, axes: Sequence[str]) -> Row:
        return {axis: self[axis][index : index + 1].tolist()[0] for axis in axes}

    def groups(self, axes: Sequence[str]) -> Iterator[tuple[Row, Points]]:
        """The points that share each combination of values of these axes, in the study's order."""
        members: dict[tuple, list[int]] = {}
        for index, *key in zip(range(len(self)), *(self[axis].tolist() for axis in axes), strict=True):
            members.setdefault(tuple(key), []).append(index)
        for values, indices in members.items():
            yield dict(zip(axes, values, strict=True)), self.take(indices)
