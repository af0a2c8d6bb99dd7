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

from studies.parameters import Parameters, spec_parameters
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
    parameters: Parameters = field(default_factory=dict, compare=False)
    """Numbers or texts that become coordinates of the results. By default, those of the spec that is its identity, or
    else its label."""

    def __post_init__(self) -> None:
        if not self.parameters:
            object.__setattr__(self, "parameters", spec_parameters(self.identity) or spec_parameters(self.label))


@dataclass(frozen=True)
class InputType:
    """How an axis of objects is read on the driver, and rebuilt on a worker that sees no files."""

    load: Callable[[Any, Reading], list[Input]]
    """From one spec, path or Python object. Raises ``InputError``."""
    restore: Callable[[Input], Any]
    families: Callable[[], Mapping[str, Callable[..., object]]] = dict
    """Returns the families that specs can name, for ``lazychain list``."""


@dataclass(frozen=True)
class Axis:
    """A dimension of a study's grid, such as the chains or the lengths.

    It becomes an option of the kind's command, a key of its TOML file and a dimension of its results. Numbers are kept
    ascending, and texts in the order given. ``studies.axes`` has the usual ones.

    Parameters
    ----------
    name : str
        The name of the dimension.
    help : str
        A sentence for ``--help``.
    role : {"single", "shared", "replicate", "summary"}
        How the axis is cut into blocks. A block has one value of a ``single`` axis, which keys its random streams
        (chain, α), and many of a ``shared`` one, which share their simulations (ε, length). ``replicate`` counts 0, 1,
        2, ... up to ``replicates``. Only summaries depend on a ``summary`` axis (δ).
    dtype : type
        ``float``, ``int`` or ``str``.
    default : str, optional
        The values as they would be typed. Without a default the axis is required.
    check : callable, optional
        Raises ``InputError`` for a bad value.
    choices : tuple of str
        The built-in names that the axis takes.
    plugins : str, optional
        Lets a user's functions join ``choices``: from a file, from Python, or by this group of entry points.
    optional : bool
        Leaves the axis out of a study that does not give it. ``compute`` then sees its default.
    words : dict
        Words that stand for numbers on this axis, such as ``auto``.
    inputs : InputType, optional
        Makes this a ``single`` axis of objects, such as chains, whose option can be repeated.
    formerly : dict
        Its default in each earlier edition that had another.
    former_name : str, optional
        What older stores call it.
    built_in : callable
        Makes this an axis of methods, such as estimators, losses or intervals. It returns a dict with the method for
        each of ``choices``. ``compute`` gets the chosen ones from ``block.methods``, or on a single axis
        ``block.method``.
    adapt : callable, optional
        Gives a user's function the form of the built-in methods, where the two differ.
    """

    name: str
    help: str
    role: Literal["single", "shared", "replicate", "summary"]
    dtype: type[float] | type[int] | type[str] = float
    default: str | None = None
    check: Callable[[Any], object] | None = None
    choices: tuple[str, ...] = ()
    plugins: str | None = None
    optional: bool = False
    words: Mapping[str, float] = field(default_factory=dict, hash=False)
    inputs: InputType | None = None
    formerly: Mapping[int, str] = field(default_factory=dict, hash=False)
    former_name: str | None = None
    built_in: BuiltIn = dict
    adapt: Callable[[Callable[..., Any]], object] | None = None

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
    """A setting with one value for the whole study. A store refuses a change to it.

    Parameters
    ----------
    name : str
        Its keyword and TOML key. On the command line, hyphens stand for its underscores.
    help : str
        A sentence for ``--help``.
    type : type
        Anything that pydantic can validate from text and that is JSON afterwards, such as a ``Literal``.
    default : object
        Its value where it is not given.
    check : callable, optional
        Raises ``InputError`` for a bad value.
    formerly : dict
        Its default in each earlier edition that had another, or the value that was fixed before the option existed.
    built_in : callable
        For an option that names a method, it returns a dict with the method for each name. ``compute`` gets the chosen
        one from ``block.method``.
    """

    name: str
    help: str
    type: Any
    default: Any
    check: Callable[[Any], object] | None = None
    formerly: Mapping[int, Any] = field(default_factory=dict, hash=False)
    built_in: BuiltIn = dict

    def default_in(self, edition: int) -> Any:
        return self.formerly.get(edition, self.default)


@dataclass(frozen=True)
class Variable:
    """An array that a kind computes and its store keeps.

    A store keeps the variables that it was made with. So a kind may gain one, and its ``conclude`` must then do
    without it for older stores.

    Parameters
    ----------
    name : str
        Its name in the results.
    help : str
        What it holds. This becomes its ``long_name``.
    axes : tuple of str
        The axes that it depends on, in the kind's order.
    dtype : {"float64", "int64", "bool"}
        The type of its values.
    summary : {"mean", "spread", "rate"}, optional
        How it is summarised over ``replicate``. ``mean`` gives ``NAME_mean`` and its standard error
        ``NAME_mean_error``. ``spread`` adds ``NAME_quantile``, with ``_low`` and ``_high``. ``rate``, for a ``bool``,
        gives ``NAME_rate``, with ``_low`` and ``_high``.
    optional : bool
        Whether a finished cell may be undefined: NaN, or -1 for a ``bool``. The summaries are then over the other
        cells, and ``NAME_undefined`` counts these. Otherwise one NaN makes the summaries NaN.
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
    """What counts as a miss. A kind with a risk gets ``risk``, ``sample_complexity``, their intervals and ``auto``.

    The risk is the probability of a miss, and is compared with the kind's ``delta`` axis.

    Parameters
    ----------
    variables : tuple of str
        The variables that decide a miss. The risk of several is the largest of their risks.
    threshold : str or None
        The axis whose value a variable must be below, so NaN misses. With ``None``, the variable is a ``bool`` that is
        true on a miss.
    along : str
        The axis of sample sizes.
    independent : bool
        Whether the samples are independent draws. Otherwise they are a trajectory, and no length is called enough until
        the study has passed the time scales of its chains.
    estimate : subclass of RiskEstimate
        How the risk and its interval come from the variables' cells. By default the misses are counted.
    """

    variables: tuple[str, ...] = ("loss",)
    threshold: str | None = "epsilon"
    along: str = "length"
    independent: bool = False
    estimate: type[RiskEstimate] = Binomial

    def budget_delta(self, deltas: Iterable[float]) -> float:
        """The δ by which the replicates of a study with these values of δ are set."""
        return self.estimate.counting_delta(float(min(deltas)))


@dataclass(frozen=True)
class Kind:
    """A kind of study: its axes, its variables, and the function that computes them.

    Its command, TOML form, validation, store, summaries, search and figures all follow from this declaration.

    Parameters
    ----------
    name : str
        As in ``lazychain sweep NAME``.
    help : str
        The question that it answers, in a sentence.
    axes : tuple of Axis
        In the order of the store's dimensions: the ``single`` axes first, and ``replicate`` last.
    variables : tuple of Variable
        What ``compute`` returns.
    compute : callable
        From a ``Block`` to a dict with every variable, over its ``shared`` and ``replicate`` axes; scalars broadcast. A
        cell's value must depend on its own coordinates alone, bit for bit, and never on what else is in the block.
    answer : tuple of str
        The variables or summaries that are shown when a run ends.
    options : tuple of Option
        Its settings that have one value.
    check : callable, optional
        Given the ``Study``, it raises ``InputError`` if that cannot be run. It is called before any work, so it must be
        quick.
    risk : Risk, optional
        What counts as a miss.
    conclude : callable, optional
        Returns a dict of further summaries, or better ones, each with a ``long_name`` attribute. It is given a dataset
        of the standard ones and of the variables that are not over ``replicate``, all as floats, NaN where unfinished.
        A name ending ``_low``, ``_high``, ``_error``, ``_theory`` or ``_verdict`` is shown beside its stem.
    figures : tuple of Figure
        What ``plot`` and ``report`` draw, the main one first. A kind with a risk gets its figures unasked.
    compute_many : callable, optional
        For a kind without replicates or optional axes: ``compute`` of several blocks that differ in their single axes
        alone.
    grain : int
        Replicates are computed in multiples of this where there are enough, because that is faster.
    propose : callable, optional
        Chooses further inputs, once every cell is done. From the results it returns, for axes of objects, a list of
        sources or a dict of them by label. The store grows by them, and it is asked again until it offers nothing new.
        Its answer must depend on the results alone.
    """

    name: str
    help: str
    axes: tuple[Axis, ...]
    variables: tuple[Variable, ...]
    compute: Callable[[Block], Mapping[str, ArrayLike]]
    answer: tuple[str, ...]
    options: tuple[Option, ...] = ()
    check: Callable[[Study], None] | None = None
    risk: Risk | None = None
    conclude: Callable[[xr.Dataset], Mapping[str, xr.DataArray]] | None = None
    figures: tuple[Figure, ...] = ()
    compute_many: Callable[[Sequence[Block]], Sequence[Mapping[str, ArrayLike]]] | None = None
    grain: int = 1
    propose: Callable[[xr.Dataset], Mapping[str, Sequence[object] | Mapping[str, object]]] | None = None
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
