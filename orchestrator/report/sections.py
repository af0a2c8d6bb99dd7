"""What a report holds: the tables that ``query`` and ``status`` print, and the pictures that ``plot`` draws."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import xarray as xr

from estimators.display import Table, show
from estimators.saving import named_after, new_file
from orchestrator import plotting, selection
from orchestrator.fits import ScalingLaws
from orchestrator.report.page import Grid, Picture, Section, render_page
from orchestrator.report.recipe import hashed_inputs, inputs_without_path, reproducing_command, settings_of
from orchestrator.results import Conditions, Results
from orchestrator.status import Status
from orchestrator.store.condition import condition
from orchestrator.store.location import Location, StorageOptions, StorePath, locate
from orchestrator.tables import readable_tables, table_notes
from studies.protocol import EDITION, Kind
from studies.study import Study
from studies.summaries.scaling import scaling_laws

_MOST_ROWS = 500
_MOST_VALUES = 40


def report(
    store: StorePath,
    output: str | os.PathLike[str] | None = None,
    *,
    where: Conditions = (),
    force: bool = False,
    storage_options: StorageOptions | None = None,
) -> Path:
    """Write one self-contained HTML page about a study, as ``lazychain report`` does.

    The page has the answer, the figures, the definition, the versions used, and a command that reproduces the study.

    Parameters
    ----------
    store : str or path
        The study's folder or URL.
    output : str or path, optional
        By default, the store's name with ``.html``, in the current folder.
    where : str or list of str
        Conditions on the axes, as for ``query``.
    force : bool
        Replace the file if it exists.
    storage_options : dict, optional
        Passed to fsspec, for a URL.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> _ = lazychain.run({"kind": "convergence", "chain": "m2"}, "m2.zarr")
    >>> lazychain.report("m2.zarr").name
    'm2.html'
    """
    location = locate(store, storage_options)
    path = named_after(location.name, ".html") if output is None else Path(output)
    with new_file(path, (".html", ".htm"), force=force) as draft:
        page = report_page(location, [where] if isinstance(where, str) else where)
        draft.write_text(page, encoding="utf-8", errors="replace")
    return path


def report_page(location: Location, conditions: Sequence[str]) -> str:
    """The page names the store by the last part of its path, since it is made to be passed on."""
    # First, so that a running study is never called more complete than shown.
    facts, name = Status(location.name, **condition(location, verify=False)), location.name
    results = Results.open(location).where(conditions)
    study, kind, subject = results.store.study, results.store.study.kind, plotting.Subject.of(results)
    complete = facts.state == "complete"
    counts = f"{facts.cells_done:,} done, {facts.cells_failed:,} failed, {facts.cells_pending:,} pending"
    state = f"{'Complete' if complete else 'Unfinished, so these results may change'}. Cells: {counts}."
    sections = [
        _answer(kind, results),
        Section("Figures", pictures=list(_pictures(subject, name, conditions))),
        *_laws(kind, subject.results),
        _definition(study),
        _provenance(facts),
        _reproduction(results.store.whole_study() if results.store.has_whole_inputs() else study),
    ]
    summary = f"A {kind.name} study. {kind.help}"
    if conditions:
        summary += f" Results are shown where {' and '.join(conditions)}."
    return render_page(title=name, summary=summary, state=state, complete=complete, sections=sections)


def _grid(table: Table) -> Grid:
    rows = list(itertools.islice(table.rows, _MOST_ROWS + 1))
    numeric = [not any(isinstance(row[k], str) for row in rows) for k in range(len(table.columns))]
    title = f"{table.title} (the first {_MOST_ROWS} rows)" if len(rows) > _MOST_ROWS else table.title
    columns = [name.replace("_", " ") for name in table.columns]
    return Grid(title, columns, [list(map(show, row)) for row in rows[:_MOST_ROWS]], numeric)


def _answer(kind: Kind, results: Results) -> Section:
    names = selection.with_companions(results.variables, [name for name in kind.answer if name in results.variables])
    meanings = [f"{name}: {text}." for name in names if (text := results.meaning(name))]
    notes = [*table_notes(results, names, _MOST_ROWS), " ".join([*meanings, "A question mark is an unknown value."])]
    return Section("Answer", list(map(_grid, readable_tables(results, names, _MOST_ROWS))), notes)


def _pictures(subject: plotting.Subject, store: str, conditions: Sequence[str]) -> Iterator[Picture]:
    narrowing = [word for text in conditions for word in ("--where", text)]
    for name, figure in subject.figures.items():
        if figure.heat and subject.results[figure.variable].squeeze().ndim < 2:
            continue
        picture = plotting.draw_study(subject, name).picture
        command = shlex.join(["lazychain", "plot", store, "--figure", name, *narrowing])
        yield Picture(plotting.render(picture, "svg"), figure.caption or name, command)


def _laws(kind: Kind, results: xr.Dataset) -> Iterator[Section]:
    if kind.risk is not None and (laws := ScalingLaws(**scaling_laws(kind, results))).tables():
        yield Section("Scaling laws", list(map(_grid, laws.tables())), laws.remarks())


def _definition(study: Study) -> Section:
    meanings = {axis.key: axis.help for axis in study.kind.axes} | {o.name: o.help for o in study.kind.options}
    labels = {name: [value.label for value in values] for name, values in study.inputs.items()}
    rows = []
    for name, values in (settings_of(study) | labels).items():
        shown = "; ".join(values[:_MOST_VALUES])
        if name not in labels:
            shown = re.sub(", ?", ", ", shown)
        if len(values) > _MOST_VALUES:
            shown += f"; and {len(values) - _MOST_VALUES:,} more"
        rows.append((name, shown, meanings.get(name, "")))
    return Section(
        "Definition", [_grid(Table(("setting", "value", "meaning"), [("kind", study.kind.name, ""), *rows]))]
    )


def _provenance(facts: Status) -> Section:
    runs = facts.runs
    used: dict[str, list[str]] = {}
    for count, run in enumerate(runs, 1):
        versions = ", ".join(f"{name} {version}" for name, version in run.get("versions", {}).items())
        used.setdefault(versions, []).append(str(count))
    tables = [
        facts.runs_table("workers", "Runs"),
        Table(("runs", "versions"), [(", ".join(counts), text) for text, counts in used.items()], "Software"),
    ]
    if facts.errors:
        tables.append(Table(("cells", "error"), [(e["cells"], e["message"]) for e in facts.errors], "Failures"))
    return Section("Provenance", list(map(_grid, tables)))


def _reproduction(study: Study) -> Section:
    notes = ["With the same release on the same kind of CPU, this gives the same numbers, on any number of workers."]
    if study.edition != EDITION:
        notes.append("An earlier release started this store, and its definitions still hold in it. Use that release.")
    tables = []
    if files := list(hashed_inputs(study)):
        tables = [_grid(Table(("axis", "label", "hash"), files, "Inputs from files or arrays"))]
        notes.append(
            "Run it in the folder where the study was run. The new report shows the same hashes if the inputs are "
            "the same."
        )
    if unplaced := inputs_without_path(study):
        notes.append(
            f"The store holds no path for {', '.join(unplaced[:_MOST_VALUES])}, which came from Python or from an "
            "earlier release. Write 'PATH as LABEL' for each, and add any options that its file needs."
        )
    if study.code:
        rows = [(key, code.origin, code.name, code.digest) for key, code in study.code.items()]
        tables.append(_grid(Table(("role", "from", "name", "hash"), rows, "The user's own code")))
        notes.append(
            "The store holds no code, so the command needs these. What came from Python must be run from there."
        )
    return Section("Reproduce", tables, notes, code=reproducing_command(study))
