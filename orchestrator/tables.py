"""Variables of a study as tables."""

import itertools
from collections.abc import Sequence

from estimators.display import Table
from orchestrator.results import Results
from orchestrator.selection import COMPANIONS
from orchestrator.tidy import row_axes, row_count, rows
from studies.summaries.verdicts import VERDICTS


def tidy_table(results: Results, names: Sequence[str]) -> Table:
    return Table([*row_axes(results, names), *names], rows(results, names))


def readable_tables(results: Results, names: Sequence[str], most_rows: int) -> list[Table]:
    """Where a number stands for a word, as 0 does for ``auto``, they show the word."""
    words = {axis.name: axis.word_for for axis in results.store.study.kind.axes}
    tables = []
    for group in _groups(results, names):
        table = tidy_table(results, group)
        headers = [_header(name, group) for name in table.columns]
        spelled = [words.get(name, {}) for name in table.columns]
        shown = itertools.islice(table.rows, most_rows)
        tables.append(Table(headers, [list(map(dict.get, spelled, row, row, strict=True)) for row in shown]))
    return tables


def table_notes(results: Results, names: Sequence[str], most_rows: int) -> list[str]:
    """What the tables leave out, and what their verdicts mean."""
    long = (group for group in _groups(results, names) if row_count(results, group) > most_rows)
    cut = any(next(itertools.islice(rows(results, group), most_rows, None), None) for group in long)
    lines = []
    if cut:
        lines.append(f"These are the first {most_rows:,} rows. Narrow a query with --where, or use --format csv.")
    verdicts = {verdict for name in names if name.endswith("_verdict") for verdict in results.dataset[name].values.flat}
    return lines + [f"{key}: {text}" for key, text in VERDICTS.items() if any(key in v for v in verdicts)]


def _groups(results: Results, names: Sequence[str]) -> list[list[str]]:
    groups: dict[frozenset, list[str]] = {}
    for name in names:
        groups.setdefault(frozenset(results.variables[_stem(name, names) or name]), []).append(name)
    return list(groups.values())


def _stem(name: str, names: Sequence[str]) -> str | None:
    stem, _, end = name.rpartition("_")
    return stem if end in COMPANIONS and stem in names else None


def _header(name: str, group: Sequence[str]) -> str:
    return name.rpartition("_")[2].replace("error", "std_error") if _stem(name, group) else name
