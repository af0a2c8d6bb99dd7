"""The study protocol: all that a kind of study declares, and all that the orchestrator knows of it.

A study is a grid of *cells*, one for each combination of values of its axes. A kind names its axes,
options and variables, gives a pure function from a :class:`Block` of cells to arrays, and says how
to summarise them. Its command, its TOML form, its validation and its store all follow from that.
"""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from studies.risk_estimate import Binomial, RiskEstimate

if TYPE_CHECKING:
    import numpy as np
    import xarray as xr
    from numpy.typing import ArrayLike

    from estimators.chains import Reading
    from studies.block import Block
    from studies.figures import Figure
    from studies.study import Study

PENDING, DONE, FAILED = 0, 1, 2
"""The status of a cell."""
EDITION = 2
"""Numbers the definitions of the built-in kinds' cells. A store goes on under the edition that it was started with.

Edition 1 is that of release 0.1.0. Where an option can say what has changed, it does so with ``formerly``. Where
none can, a kind's ``compute`` looks at ``block.edition``.
"""


type Values = dict[str, ArrayLike]
"""What a kind computes for a block: an array or a number for each variable."""
type BuiltIn = Callable[[], Mapping[str, object]]
"""Returns the built-in methods by name. It is called on first use, so that a declaration is quick to import."""


@dataclass(frozen=True)
class Input:
    """One value of an axis of objects, such as a chain, as plain data that can be stored and shipped."""

    label: str
    identity: str
    """A canonical spec or a hash of the content. It keys random streams, and guards a store's growth."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict, compare=False)
    """Arrays of numbers. A name has one dtype throughout an axis."""
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """Anything else, as JSON. A list of texts under ``"notes"`` is shown to the user."""
    token: str = field(default_factory=lambda: secrets.token_hex(8), repr=False)
    """Lets a worker recognise copies of this object, and restore it once."""


@dataclass(frozen=True)
class InputType:
    """How an axis of objects is read on the driver, and rebuilt on a worker that sees no files."""

    load: Callable[[Any, Reading], list[Input]]
    """From one spec, path or Python object. Raises ``InputError``."""
    restore: Callable[[Input], Any]
    families: Callable[[], Mapping[str, Callable[..., Any]]] = dict
    """Returns the families that specs can name, for ``lazychain list``."""


@dataclass(frozen=True)
class Axis:
    """A dimension of the grid. Numbers are kept ascending, and texts in the order given.

    The role says how the axis is cut into blocks:

    - ``single``: a block has one value, which keys its random streams (chain, α);
    - ``shared``: a block has many values, which share their simulations (ε, length, estimator);
    - ``replicate``: 0, 1, 2, ..., set by ``replicates``;
    - ``summary``: not an axis of cells; only summaries depend on it (δ).
    """

    name: str
    help: str
    role: Literal["single", "shared", "replicate", "summary"]
    dtype: type[float] | type[int] | type[str] = float
    default: str | None = None
    """As it would be typed. ``None`` makes the axis required."""
    check: Callable[[Any], object] | None = None
    """Raises ``InputError`` for a bad value."""
    choices: tuple[str, ...] = ()
    plugins: str | None = None
    """Lets the user's own functions join ``choices``, by file, from Python, or by this group of entry points."""
    optional: bool = False
    """Leaves the axis out of a study that does not give it. ``compute`` then sees its default."""
    words: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Words that stand for numbers on this axis, such as ``auto``."""
    inputs: InputType | None = None
    """Makes this an axis of objects: a ``single`` axis whose option can be repeated."""
    formerly: Mapping[int, str] = field(default_factory=dict, hash=False)
    """Its default in earlier editions, where that was another."""
    former_name: str | None = None
    """What older stores call it."""
    built_in: BuiltIn = dict
    """Makes this an axis of methods, such as estimators, losses or intervals. It returns the method for each of
    ``choices``, and ``compute`` gets the chosen ones from ``block.methods``."""
    adapt: Callable[[Callable[..., Any]], object] | None = None
    """Gives a user's function the form of the built-in methods, where the two differ."""

    def resolve(self, names: Iterable[str], functions: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
        """The method behind each name. ``functions`` are the user's, by ``axis:name``."""
        methods: dict[str, object] = {}
        for name in names:
            if (key := f"{self.name}:{name}") not in functions:
                methods[name] = self.built_in()[name]
            else:
                methods[name] = functions[key] if self.adapt is None else self.adapt(functions[key])
        return methods

    def spell_out(self, text: str) -> str:
        """A typed list, with this axis's words replaced by their numbers."""
        return ",".join(str(self.words.get(item.strip().lower(), item)) for item in text.split(","))

    @property
    def word_for(self) -> dict[float, str]:
        return {value: word for word, value in self.words.items()}

    @property
    def key(self) -> str:
        """The name of its option and its TOML key."""
        return "replicates" if self.role == "replicate" else self.name


@dataclass(frozen=True)
class Option:
    """A setting with one value for the whole study. A store refuses a change to it."""

    name: str
    help: str
    type: Any
    """Anything that pydantic can validate from text and that is JSON afterwards, such as a ``Literal``."""
    default: Any
    check: Callable[[Any], object] | None = None
    formerly: Mapping[int, Any] = field(default_factory=dict, hash=False)
    """Its default in earlier editions, where that was another, or the value that they fixed before it existed."""
    built_in: BuiltIn = dict
    """For an option that names a method: it returns the method for each name, and ``block.method`` gives the chosen."""

    def default_in(self, edition: int) -> Any:
        return self.formerly.get(edition, self.default)


@dataclass(frozen=True)
class Variable:
    """An array that a kind computes. It lists the axes that it depends on, in the kind's order.

    A variable over ``replicate`` is summarised as its ``summary`` says:

    - ``mean``: ``NAME_mean``, with its standard error ``NAME_mean_error``;
    - ``spread``: those, and ``NAME_quantile``, ``NAME_quantile_low``, ``NAME_quantile_high``;
    - ``rate``, for a ``bool``: ``NAME_rate``, ``NAME_rate_low``, ``NAME_rate_high``.

    NaN in a finished cell makes its summaries NaN, unless the variable is ``optional``: then they are
    over the other cells, and ``NAME_undefined`` counts the NaNs. An optional ``bool`` is 0, 1, or -1 for undefined.

    A store keeps the variables that it was made with. So a kind may gain one, and its ``conclude`` must then do
    without it for older stores.
    """

    name: str
    help: str
    axes: tuple[str, ...]
    dtype: Literal["float64", "int64", "bool"] = "float64"
    summary: Literal["mean", "spread", "rate"] | None = None
    optional: bool = False

    @property
    def computed_as(self) -> str:
        """The NumPy type of its arrays."""
        return "int8" if self.dtype == "bool" and self.optional else self.dtype


@dataclass(frozen=True)
class Risk:
    """What counts as a miss. It yields ``risk``, ``sample_complexity`` and their intervals.

    With a ``threshold`` axis, a replicate misses unless the variable is below that axis's value, so NaN
    misses. Without one, the variable is a ``bool`` that is true on a miss. The risk of several variables
    is the largest of their risks. It is compared with the ``delta`` axis.
    """

    variables: tuple[str, ...] = ("loss",)
    threshold: str | None = "epsilon"
    along: str = "length"
    """The axis of sample sizes."""
    independent: bool = False
    """Whether the samples are independent draws. Otherwise they are a trajectory, and no length is called enough
    until the study has passed the time scales of its chains."""
    estimate: type[RiskEstimate] = Binomial
    """How the risk and its interval come from the variables' cells. By default the misses are counted."""

    def budget_delta(self, deltas: Iterable[float]) -> float:
        """The δ by which the replicates of a study with these values of δ are set."""
        return self.estimate.counting_delta(float(min(deltas)))


@dataclass(frozen=True)
class Kind:
    """A kind of study."""

    name: str
    help: str
    axes: tuple[Axis, ...]
    """In the order of the store's dimensions: the ``single`` axes first, and ``replicate`` last."""
    variables: tuple[Variable, ...]
    compute: Callable[[Block], Mapping[str, ArrayLike]]
    """Every variable, over its ``shared`` and ``replicate`` axes; scalars broadcast. A cell's value
    must depend on its own coordinates alone, bit for bit, and never on what else is in the block."""
    answer: tuple[str, ...]
    """The variables or summaries that answer the study's question, shown when a run ends."""
    options: tuple[Option, ...] = ()
    check: Callable[[Study], None] | None = None
    """Raises ``InputError`` for a study that cannot be run. Called before any work, so it is quick."""
    risk: Risk | None = None
    conclude: Callable[[xr.Dataset], Mapping[str, xr.DataArray]] | None = None
    """Further summaries, or better ones, from the standard ones and the variables that are not over ``replicate``, all
    as floats, NaN where unfinished. A name ending ``_low``, ``_high``, ``_error``, ``_theory`` or
    ``_verdict`` is shown beside its stem. Each has a ``long_name`` attribute."""
    figures: tuple[Figure, ...] = ()
    """What ``plot`` and ``report`` draw, the main one first. A kind with a risk gets its figures unasked."""
    compute_many: Callable[[Sequence[Block]], Sequence[Mapping[str, ArrayLike]]] | None = None
    """For a kind without replicates or optional axes: ``compute`` of blocks that differ in their single axes alone."""
    grain: int = 1
    """Replicates are computed in multiples of this where there are enough, because that is faster."""
    whole: Kind | None = field(default=None, repr=False)
    """The kind as declared, where this one lacks optional axes or later variables."""

    def __post_init__(self) -> None:
        roles = [axis.role for axis in self.cell_axes]
        if roles != sorted(roles, key=["single", "shared", "replicate"].index):
            raise ValueError(f"{self.name}: single axes come first, then shared ones, then replicate.")
        for variable in self.variables:
            if variable.axes != tuple(name for name in self.dims if name in variable.axes):
                raise ValueError(f"{self.name}: the axes of {variable.name} must be among {self.dims}, in order.")

    @cached_property
    def cell_axes(self) -> tuple[Axis, ...]:
        return tuple(axis for axis in self.axes if axis.role != "summary")

    @cached_property
    def dims(self) -> tuple[str, ...]:
        """The names of the axes of cells."""
        return tuple(axis.name for axis in self.cell_axes)

    @cached_property
    def singles(self) -> tuple[str, ...]:
        """The names of the ``single`` axes."""
        return tuple(axis.name for axis in self.axes if axis.role == "single")

    def having(self, names: Collection[str], variables: Collection[str] | None = None) -> Kind:
        """The kind with only these of its optional axes, and only these variables; by default, those that it has."""
        whole = self.whole or self
        absent = {axis.name for axis in whole.axes if axis.optional and axis.name not in names}
        wanted = [variable.name for variable in self.variables] if variables is None else variables
        kept = [variable for variable in whole.variables if variable.name in wanted]
        if not absent and len(kept) == len(whole.variables):
            return whole
        return replace(
            whole,
            axes=tuple(axis for axis in whole.axes if axis.name not in absent),
            variables=tuple(replace(v, axes=tuple(a for a in v.axes if a not in absent)) for v in kept),
            whole=whole,
        )

    def lacking(self, variable: Variable) -> tuple[int, ...]:
        """The positions of the axes of cells that a variable does not have."""
        return tuple(index for index, name in enumerate(self.dims) if name not in variable.axes)

    def axis(self, name: str) -> Axis:
        return next(axis for axis in self.axes if axis.name == name)

    def variable(self, name: str) -> Variable:
        return next(variable for variable in self.variables if variable.name == name)
