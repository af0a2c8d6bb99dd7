"""What a report holds: the tables that ``query`` and ``status`` print, and the pictures that ``plot`` draws."""

import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import xarray as xr

from orchestrator import plotting, selection
from orchestrator.cli.fits import law_notes, law_tables
from orchestrator.cli.output import Table, show
from orchestrator.cli.pictures import store_name
from orchestrator.cli.status import runs_table
from orchestrator.cli.tables import readable_tables, table_notes
from orchestrator.report.page import Grid, Picture, Section, render_page
from orchestrator.report.recipe import hashed_inputs, inputs_without_path, reproducing_command, settings_of
from orchestrator.results import Results
from orchestrator.store.condition import condition
from orchestrator.store.location import locate
from studies.protocol import EDITION, Kind
from studies.study import Study
from studies.summaries.scaling import scaling_laws

_MOST_ROWS = 500
_MOST_VALUES = 40


def report_page(store: str, conditions: Sequence[str]) -> str:
    """The page names the store by the last part of its path, since it is made to be passed on."""
    location, name = locate(store), store_name(store)
    # First, so that a running study is never called more complete than shown.
    facts = condition(location, verify=False)
    results = Results.open(location).where(conditions)
    study, kind, subject = results.store.study, results.store.study.kind, plotting.Subject.of(results)
    complete = facts["state"] == "complete"
    counts = (f"{facts[key]:,} {key.removeprefix('cells_')}" for key in ("cells_done", "cells_failed", "cells_pending"))
    state = f"{'Complete' if complete else 'Unfinished, so these results may change'}. Cells: {', '.join(counts)}."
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
    if kind.risk is not None and (tables := law_tables(laws := scaling_laws(kind, results))):
        yield Section("Scaling laws", list(map(_grid, tables)), law_notes(laws))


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


def _provenance(facts: dict[str, Any]) -> Section:
    runs = facts["runs"]
    used: dict[str, list[str]] = {}
    for count, run in enumerate(runs, 1):
        versions = ", ".join(f"{name} {version}" for name, version in run.get("versions", {}).items())
        used.setdefault(versions, []).append(str(count))
    tables = [
        replace(runs_table(facts, place="workers"), title="Runs"),
        Table(("runs", "versions"), [(", ".join(counts), text) for text, counts in used.items()], "Software"),
    ]
    if facts["errors"]:
        tables.append(Table(("cells", "error"), [(e["cells"], e["message"]) for e in facts["errors"]], "Failures"))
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
        rows = [(key, own.origin, own.name, own.digest) for key, own in study.code.items()]
        tables.append(_grid(Table(("role", "from", "name", "hash"), rows, "The user's own code")))
        notes.append(
            "The store holds no code, so the command needs these. What came from Python must be run from there."
        )
    return Section("Reproduce", tables, notes, code=reproducing_command(study))
