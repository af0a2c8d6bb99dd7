"""A block of cells: what a kind's ``compute`` is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators import samplers
from studies.protocol import EDITION, Input, InputType, Kind


@dataclass(frozen=True)
class Block:
    """One value of each ``single`` axis, some values of each ``shared`` axis, and a run of replicates."""

    kind: Kind
    seed: int
    options: Mapping[str, Any]
    coordinates: Mapping[str, Any]
    replicates: range
    code: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """The user's own functions, by ``axis:name``."""
    edition: int = EDITION

    def __getitem__(self, name: str) -> Any:
        """An option's value, a single axis's value (a chain, say), or a shared axis's array of values."""
        if name in self.options:
            return self.options[name]
        value, inputs = self.coordinates[name], self.kind.axis(name).inputs
        return value if inputs is None else _restore(inputs, value)

    def methods(self, axis: str) -> dict[str, Any]:
        """The methods along a shared axis, built-in and the user's alike, by name and in the axis's order."""
        return self.kind.axis(axis).resolve(self.coordinates[axis], self.code)

    def method(self, name: str) -> Any:
        """The method that a single axis or an option names."""
        for option in self.kind.options:
            if option.name == name:
                return option.built_in()[self[name]]
        return self.kind.axis(name).resolve([self[name]], self.code)[self[name]]

    def stream(self, *axes: str) -> samplers.Stream:
        """The random stream of the seed and these single axes' values; by default, of all of them.

        Take a ``child`` for each purpose, and for each value of a shared axis that draws its own numbers.
        """
        values = (self.coordinates[name] for name in axes or self.kind.singles)
        return samplers.Stream(self.seed, *(v.identity if isinstance(v, Input) else v for v in values))

    def shape(self, name: str) -> tuple[int, ...]:
        """The shape in which ``compute`` returns a variable."""
        return self._shapes[name]

    def empty(self, name: str) -> np.ndarray:
        """An array for a variable, to be filled."""
        return np.empty(self.shape(name), self.kind.variable(name).computed_as)

    def empty_over(self, axis: str) -> dict[str, np.ndarray]:
        """Such an array for each variable that has this axis."""
        return {variable.name: self.empty(variable.name) for variable in self.kind.variables if axis in variable.axes}

    def compute(self) -> dict[str, np.ndarray]:
        """Every variable, in its declared shape and type."""
        if (whole := self.kind.whole) is not None:
            absent = (axis for axis in whole.axes if axis.name not in self.coordinates and axis.optional)
            defaults = {a.name: a.default if a.role == "single" else np.array([a.default], object) for a in absent}
            wide = replace(self, kind=whole, coordinates={**self.coordinates, **defaults}).compute()
            return {name: wide[name].reshape(shape) for name, shape in self._shapes.items()}
        return self.checked(self.kind.compute(self))

    def checked(self, values: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        """What a kind returned for this block, in the declared shapes and types."""
        arrays = {}
        for variable in self.kind.variables:
            array, shape = np.asarray(values[variable.name], variable.computed_as), self._shapes[variable.name]
            arrays[variable.name] = array if array.shape == shape else np.broadcast_to(array, shape)
        return arrays

    @cached_property
    def _shapes(self) -> dict[str, tuple[int, ...]]:
        sizes = {a.name: len(self.coordinates[a.name]) for a in self.kind.axes if a.role == "shared"}
        sizes["replicate"] = len(self.replicates)
        return {v.name: tuple(sizes[axis] for axis in v.axes if axis in sizes) for v in self.kind.variables}


@lru_cache(maxsize=8)
def _restore(inputs: InputType, value: Input) -> object:
    return inputs.restore(value)
