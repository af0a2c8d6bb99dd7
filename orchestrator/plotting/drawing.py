"""From a study's results to a picture."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import matplotlib.figure

from estimators.errors import InputError, unknown_name
from orchestrator.plotting import style
from orchestrator.plotting.arrangement import Arrangement, Choices, arrange, is_text, label_of, normal
from orchestrator.plotting.curves import Curves
from orchestrator.plotting.heat import draw_heat
from orchestrator.plotting.records import Record, draw_record
from orchestrator.plotting.subject import Subject
from orchestrator.results import Results
from orchestrator.store.location import locate
from studies.figures import Figure

_MOST_COLUMNS = 4


class Drawing(NamedTuple):
    picture: matplotlib.figure.Figure
    figure: Figure
    notes: tuple[str, ...]
    """What is left out."""


def plot(
    store: str | os.PathLike[str] | Record,
    figure: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    colour: str | None = None,
    facet: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    scale: Literal["log", "linear"] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> matplotlib.figure.Figure:
    """Draw a study as ``lazychain plot`` does, or a result as its command's ``--plot`` does.

    The axes that you do not place become colours and panels.

    Parameters
    ----------
    store : str, path or result
        A study's folder or URL; or what ``analyze``, ``estimate`` or ``find_communities`` returned, which takes none
        of the other arguments.
    figure : str, optional
        The name of one of the study's figures. By default, its main one.
    x : str, optional
        An axis, or a variable such as ``states``.
    y : str, optional
        A variable; or an axis, for a heat map.
    colour : str, optional
        An axis; or a variable, for a heat map.
    facet : str or list of str
        Axes with a panel for each value.
    where : str or list of str
        Conditions on the axes, as for ``query``.
    scale : "log" or "linear", optional
        The scale of the values.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    matplotlib.figure.Figure
        Adjust it as you like, and save it with ``savefig``.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "pi-min", "chain": "m2", "replicates": 100}, "m2.zarr")
    >>> lazychain.plot("m2.zarr", "risk").savefig("risk.pdf")
    """
    if not isinstance(store, str | os.PathLike):
        if any((figure, x, y, colour, facet, where, scale, storage_options)):
            raise InputError("only a store's plot takes further arguments. Adjust the figure that is returned.")
        return draw_record(store)
    results = Results.open(locate(store, storage_options))
    subject = Subject.of(results.where(where))
    choices = Choices(x, y, colour, [facet] if isinstance(facet, str) else facet, scale)
    drawing = draw_study(subject, figure, choices)
    for text in drawing.notes:
        logging.getLogger("lazychain").warning(text)
    return drawing.picture


@style.styled
def draw_study(subject: Subject, name: str | None = None, choices: Choices | None = None) -> Drawing:
    choices = choices or Choices()
    plan = arrange(subject.worded(), _figure(subject, name, choices), choices)
    rows, columns = _shape(plan)
    width, height = {1: (4.8, 3.1 if rows == 1 else 2.0), 2: (3.0, 2.1), 3: (2.3, 1.75)}.get(columns, (2.0, 1.5))
    height = max(height, 2.3) if rows == 1 else height
    if plan.figure.heat and plan.colour:
        height *= 0.7
        if rows < 3:
            height = max(height, min(plan.results.sizes[plan.colour], style.MOST_NAMES) * 0.14)
    titles = [style.literal(plan.describe(at), int(width * 14)) for at in plan.panels()]
    heading = style.literal(plan.describe(dict.fromkeys(plan.fixed, 0), alone=True), int(columns * width * 13))
    title_height = 0.16 * (1 + max(title.count("\n") for title in titles)) if plan.facets else 0
    heat_margin = 0.7 + _room_for_names(plan, plan.colour) if plan.figure.heat else 0
    picture = style.new_picture(
        columns * width + 0.7 + heat_margin,
        rows * (height + title_height) + 0.7 + 0.8 * _room_for_names(plan, plan.x),
    )
    grid = picture.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    panels = list(grid[: len(titles)])
    for spare in grid[len(titles) :]:
        spare.remove()
    for panel, title in zip(panels, titles, strict=True):
        panel.set_title(title)
    for panel in panels[-columns:]:
        panel.tick_params(labelbottom=True)
        panel.set_xlabel(style.literal(_x_label(plan), int(width * 13)))
    entries = draw_heat(plan, panels, (width, height)) if plan.figure.heat else Curves(plan, panels, width).draw()
    side = (label_of(plan.results, plan.colour) if plan.colour else "") if plan.figure.heat else plan.figure.label
    side = style.literal(side, int(rows * height * 13))
    if rows == 1:
        panels[0].set_ylabel(side)
    else:
        picture.supylabel(side)
    remarks = [style.literal(text, int(columns * width * 13)) for text in (*subject.remarks, *plan.notes)]
    if lines := list(filter(None, [heading, *remarks])):
        picture.suptitle("\n".join(lines))
    style.add_legend(picture, entries)
    return Drawing(picture, plan.figure, plan.notes)


def _figure(subject: Subject, name: str | None, choices: Choices) -> Figure:
    """The one named; or else the first that has the variable and the axes that are asked for."""
    kind, results, figures = subject.kind, subject.results, subject.figures
    if name is not None:
        if (key := name.strip().lower().replace("_", "-")) not in figures:
            raise unknown_name(f"figure of {kind.name}", name, figures)
        return figures[key]
    asked = {normal(text) for text in (choices.x, choices.y, choices.colour, *choices.facet) if text}
    if not figures and not asked & set(results.data_vars):
        raise InputError(f"{kind.name} has no figure of its own. Name a variable with --y.")

    along = kind.risk.along if kind.risk else ""

    def suitability(figure: Figure) -> tuple[bool, bool, bool]:
        dims = {dim for layer in (figure.variable, *figure.beside) if layer in results for dim in results[layer].dims}
        # With another x, the many values of this figure's own x would have to become colours.
        crowded = choices.x is not None and along in dims - asked and results.sizes[along] > 1
        named = bool(asked & {figure.variable, figure.variable.rpartition("_")[0]})
        return named, asked & set(results.dims) <= dims, not crowded

    return max(figures.values(), key=suitability, default=Figure("", "", ""))


def _shape(plan: Arrangement) -> tuple[int, int]:
    """Rows and columns. Where it fits, the last facet runs along the rows."""
    count = len(plan.panels())
    if len(plan.facets) > 1 and (last := plan.results.sizes[plan.facets[-1]]) <= 6 and count // last <= 6:
        return count // last, last
    if _room_for_names(plan, plan.x) and plan.results.sizes[plan.x] > 12:
        return (count, 1) if count <= 4 else (math.ceil(count / 2), 2)
    columns = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else _MOST_COLUMNS + count // 32 * 2
    return math.ceil(count / columns), columns


def _room_for_names(plan: Arrangement, axis: str | None) -> float:
    """The inches that the longest name on an axis takes."""
    if axis is None or not is_text(plan.results[axis]):
        return 0.0
    if plan.results.sizes[axis] > style.MOST_NAMES and not plan.figure.heat:
        return 0.0
    return min(44, max(map(len, plan.names(axis)))) * 0.065


def _x_label(plan: Arrangement) -> str:
    if plan.x is None:
        return ""
    numbered = is_text(plan.results[plan.x]) and not _room_for_names(plan, plan.x)
    label = label_of(plan.results, plan.x)
    return f"{label}, by position from 0" if numbered else label
