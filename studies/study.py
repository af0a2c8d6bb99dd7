"""A study: a kind, a seed, a value for each option, and values for each axis."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from estimators.chains.reading import Reading
from estimators.errors import InputError
from estimators.plugins import Code
from studies import values
from studies.auto import Adaptive
from studies.block import Block
from studies.grid import Axes
from studies.protocol import EDITION, Input, Kind

MAX_CELLS = 10**10
MAX_POINTS = 10**7


@dataclass(frozen=True, eq=False)
class Study:
    """The checked definition of an experiment. Make one with ``define`` or ``load_study``, and give it to ``run``.

    It is a grid of *cells*, one for each combination of values of its axes.

    Attributes
    ----------
    kind : Kind
        What is computed in each cell.
    seed : int
        Keys every random stream.
    options : dict
        The value of each of the kind's options.
    axes : dict
        The values of each axis: an array of numbers or labels, or a range for ``replicate``.
    inputs : dict
        For each axis of objects, such as ``chain``, the data behind its labels.
    adaptive : Adaptive or None
        What ``auto`` stands for, where the study chooses its own lengths or replicates.
    code : dict
        Your own code: the kind under ``"kind"``, and functions under ``"axis:name"``.
    edition : int
        The edition of the definitions under which its cells are computed. A store keeps the one that it began with.
    left_to_default : set of str
        The axes and options that were not given.
    """

    kind: Kind
    seed: int
    options: Mapping[str, Any]
    axes: Axes
    inputs: Mapping[str, tuple[Input, ...]]
    adaptive: Adaptive | None = None
    code: Mapping[str, Code] = field(default_factory=dict)
    edition: int = EDITION
    left_to_default: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        points = math.prod(len(labels) for name, labels in self.axes.items() if name != "replicate")
        if points > MAX_POINTS:
            raise InputError(f"the grid has {points:.3g} points, replicates apart; the limit is {MAX_POINTS:.0e}.")
        if self.cells > MAX_CELLS and self.adaptive is None:
            raise InputError(f"the study has {self.cells:.3g} cells; the limit is {MAX_CELLS:.0e}.")

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis of cells."""
        return tuple(len(self.axes[name]) for name in self.kind.dims)

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    def objects(self, name: str) -> Iterator[Any]:
        """The objects along an axis, such as its chains."""
        inputs = self.kind.axis(name).inputs
        assert inputs is not None
        return map(inputs.restore, self.inputs[name])

    def methods(self, axis: str) -> dict[str, Any]:
        """The methods along an axis, built-in and the user's alike, by name."""
        return self.kind.axis(axis).resolve(map(str, self.axes[axis]), self._functions)

    def block(self, **positions: Any) -> Block:
        """The block at these positions: an index for each single axis, indices for each shared one,
        and a range for ``replicate``. A shared or replicate axis that is left out is taken whole."""
        coordinates: dict[str, Any] = {}
        for axis in self.kind.cell_axes:
            labels = self.axes[axis.name]
            if axis.inputs is not None:
                coordinates[axis.name] = self.inputs[axis.name][positions[axis.name]]
            elif axis.role == "single":
                coordinates[axis.name] = axis.dtype(labels[positions[axis.name]])
            elif axis.role == "shared":
                at = positions.get(axis.name, range(len(labels)))
                key = axis.name, at if isinstance(at, range) else tuple(at)
                if key not in self._shared:
                    self._shared[key] = np.asarray(labels)[list(at)]
                coordinates[axis.name] = self._shared[key]
        replicates = positions.get("replicate", self.axes.get("replicate", range(1)))
        return Block(self.kind, self.seed, self.options, coordinates, replicates, self._functions, self.edition)

    @cached_property
    def _functions(self) -> dict[str, Callable[..., Any]]:
        return {key: code.value for key, code in self.code.items() if key != "kind"}

    @cached_property
    def _shared(self) -> dict[tuple, np.ndarray]:
        """Blocks with the same values of an axis hold the same array, which is then shipped once."""
        return {}

    def in_edition(self, edition: int) -> Study:
        """The study that the same settings meant in that edition."""
        options, axes, inputs = dict(self.options), dict(self.axes), dict(self.inputs)
        for option in self.kind.options:
            if option.name in self.left_to_default:
                options[option.name] = option.default_in(edition)
        for axis in self.kind.axes:
            if axis.name in self.left_to_default and edition in axis.formerly:
                axes[axis.name] = values.of_text(axis, axis.formerly[edition])
                if axis.inputs is not None:
                    inputs[axis.name] = values.inputs(axis, axis.formerly[edition], Reading(), None)
        return replace(self, options=options, axes=axes, inputs=inputs, edition=edition)

    def having(self, names: Collection[str]) -> Study:
        """The same cells, on a grid that also has these optional axes, each with its default alone."""
        kind = self.kind.having({*self.axes, *names})
        axes = {a.name: self.axes[a.name] if a.name in self.axes else np.array([a.default], object) for a in kind.axes}
        return replace(self, kind=kind, axes=axes)


type StudySource = Study | Mapping[str, object] | str | os.PathLike[str]
