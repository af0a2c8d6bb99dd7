"""The weights that a file or a Python object holds, whatever its format."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from estimators import files, graphs
from estimators.chains.chain import MAX_DENSE_STATES, check_size
from estimators.chains.estimates import estimate_weights, is_estimate
from estimators.chains.grid import Rows, aligned, grid_weights, numbers_of
from estimators.chains.reading import Reading
from estimators.chains.repair import Weights
from estimators.errors import InputError
from estimators.files.cells import as_label, is_total, quoted

if TYPE_CHECKING:
    from pandas import DataFrame

    from estimators.graphs.like import GraphLike

_GRAPH_SUFFIXES = (".gml", ".graphml", ".edges", ".edgelist", ".el", ".ncol", ".net")
_LABEL_KEYS = ("states", "labels", "state_names", "names")
_MATRIX_KEYS = ("transition_matrix", "matrix", "transitions", "P")
_FROM, _TO = r"(from|current)([ _]?state)?", r"(to|next)([ _]?state)?"
_SOURCE, _TARGET = r"source|src|from|node ?_?1|u", r"target|dst|to|node ?_?2|v"
_WEIGHT = r"(transition[ _])?(p|prob|probability|n|counts?|freq|frequency|weight|value|percent)"


def file_weights(path: Path, reading: Reading) -> Weights:
    suffix = path.suffix.lower()
    if reading.edge_list or suffix in _GRAPH_SUFFIXES:
        return _graph_weights(path, reading)
    if suffix in (".npy", ".npz"):
        return _array_weights(path, reading)
    if suffix in (".mtx", ".mm"):
        return _market_weights(path)
    if suffix == ".json":
        return _json_weights(path, reading)
    table = files.read_table(path, sheet=reading.matrix_name, sheet_option="--matrix-name")
    header, *body = (row for row in table.rows if any(row))
    if not {row[0] for row in body} & set(filter(None, header)):
        if (entries := _listed_entries(header, body, path.name, reading)) is not None:
            weights = _listed_weights(entries, path.name, table.separator)
            return replace(weights, notes=table.notes + weights.notes)
        if _columns_named(header, _SOURCE, _TARGET):
            return _graph_weights(path, reading)
    weights = grid_weights(table.rows, path.name, separator=table.separator)
    return replace(weights, notes=table.notes + weights.notes)


def object_weights(source: Any, name: str, reading: Reading) -> Weights:
    """From an array, nested lists, a SciPy sparse matrix, a DataFrame, a dict of dicts, a graph or an estimate."""
    if is_estimate(document := source.document() if hasattr(type(source), "document") else source):
        return estimate_weights(document, name)
    if hasattr(source, "is_directed") or hasattr(source, "adjacency"):
        return _graph_weights(source, reading)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _frame_weights(source, name)
    if isinstance(source, Mapping):
        if not source or not all(isinstance(row, Mapping) for row in source.values()):
            raise InputError(f'{name} must map each state to its row, like {{"a": {{"a": 0.9, "b": 0.1}}, ...}}.')
        entries = [[str(i), str(j), str(value)] for i, row in source.items() for j, value in row.items()]
        return _listed_weights(entries, name, ",", states=list(map(as_label, source)))
    if isinstance(source, list | tuple) and source and all(isinstance(row, list | tuple) for row in source):
        for k, row in enumerate(source):
            if len(row) != len(source):
                raise InputError(
                    f"{name} must be a square matrix of {len(source)} rows, but row {k} has {len(row)} entries."
                )
        if any(isinstance(value, str) for row in source for value in row):
            return numbers_of(
                [[str(value).strip() for value in row] for row in source], name, None, None, separator=","
            )
    return Weights(source)


def _frame_weights(frame: DataFrame, name: str) -> Weights:
    rows, columns = ([as_label(label) for label in axis] for axis in (frame.index, frame.columns))
    unlabelled = [labels == list(map(str, range(len(labels)))) for labels in (rows, columns)]
    if (
        all(dtype.kind in "biuf" for dtype in frame.dtypes)
        and not (unlabelled[0] and len(columns) > len(rows))
        and not is_total(rows[-1] if rows else "")
    ):
        weights = Weights(frame.to_numpy(dtype=float, na_value=np.nan))
        return aligned(
            weights, None if unlabelled == [True, False] and set(rows) != set(columns) else rows, columns, name
        )
    cells = [[str(value).strip() for value in row] for row in frame.itertuples(index=not unlabelled[0])]
    header = columns if unlabelled[0] else ["", *columns]
    return grid_weights([header, *cells], name)


def _columns_named(header: list[str], *patterns: str) -> list[int]:
    """The first column that fits each pattern, or nothing unless all are there."""
    found = [[k for k, name in enumerate(header) if re.fullmatch(pattern, name, re.IGNORECASE)] for pattern in patterns]
    return [columns[0] for columns in found] if all(found) else []


def _listed_entries(header: list[str], body: Rows, name: str, reading: Reading) -> Rows | None:
    """The (from, to, weight) of a table that has a row for each transition."""
    ends = _columns_named(header, _FROM, _TO)
    if not ends:
        return None
    others = [k for k, cell in enumerate(header) if cell and k not in ends]
    weight = _columns_named(header, _WEIGHT if reading.weight is None else re.escape(reading.weight))
    if not weight and (len(others) > 1 or reading.weight is not None):
        raise InputError(f"{name}: name the column of weights with --weight: {quoted(header[k] for k in others)}.")
    if not others:
        raise InputError(f"{name} has no column of weights. For a graph pass --edge-list, and --directed if it is.")
    entries = [[row[k] if k < len(row) else "" for k in (*ends, *(weight or others))] for row in body]
    return [entry for entry in entries if entry[1] or not is_total(entry[0])]


def _listed_weights(entries: Rows, name: str, separator: str, states: list[str] | None = None) -> Weights:
    """From rows of (from, to, weight)."""
    from scipy.sparse import coo_array

    for entry in entries or [[]]:
        if len(entry) < 3 or not all(entry[:3]):
            raise InputError(
                f"{name}: each row needs a state, the next state and a weight, but one is [{quoted(entry)}]."
            )
    sources, targets = ([as_label(entry[k]) for entry in entries] for k in (0, 1))
    position = {label: k for k, label in enumerate(dict.fromkeys((states or []) + sources + targets))}
    pairs = [f"{source} → {target}" for source, target in zip(sources, targets, strict=True)]
    weights = numbers_of([entry[2:3] for entry in entries], name, pairs, ["weight"], separator=separator)
    where = [position[label] for label in sources], [position[label] for label in targets]
    matrix = coo_array((weights.matrix[:, 0], where), shape=(len(position), len(position)))
    notes = weights.notes
    if repeats := len(pairs) - len(set(pairs)):
        notes += (f"Added up {repeats:,} repeated transitions.",)
    return replace(weights, matrix=matrix, states=list(position), notes=notes)


def _graph_weights(source: GraphLike, reading: Reading) -> Weights:
    options = graphs.GraphReading(reading.weight, reading.unweighted, reading.directed, reading.edge_header)
    graph = graphs.read_graph(source, options) if isinstance(source, Path) else graphs.as_graph(source, options)
    notes = [note.replace("--header", "--edge-header") for note in graph.notes]
    notes.append(f"Took the random walk on the {'directed' if graph.directed else 'undirected'} graph.")
    return Weights(graph.adjacency, list(graph.labels), tuple(notes), is_graph=True)


def _array_weights(path: Path, reading: Reading) -> Weights:
    arrays = files.read_arrays(path)
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        with files.reading_file(path, "a SciPy sparse matrix"):
            check_size(path.name, states=arrays["shape"].max())
            matrix = load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            return Weights(matrix)
    if len(arrays) == 1 and (reading.matrix_name is None or path.suffix.lower() == ".npy"):
        (array,) = arrays.values()
        check_size(path.name, states=1, edges=array.size if array.size > 4 * MAX_DENSE_STATES**2 else 0)
        return Weights(array)
    square = [key for key, array in arrays.items() if array.ndim == 2 and array.shape[0] == array.shape[1]]
    return _named_weights(arrays, square, path, reading)


def _json_weights(path: Path, reading: Reading) -> Weights:
    document = files.read_json(path)
    if is_estimate(document) and reading.matrix_name in (None, "transition_matrix", "counts"):
        return estimate_weights(document, path.name, reading.matrix_name or "transition_matrix")
    if isinstance(document, dict) and {"index", "columns", "data"} <= document.keys():
        rows = zip(document["index"], document["data"], strict=False)
        cells = [["", *document["columns"]], *([label, *row] for label, row in rows)]
        return grid_weights([list(map(str, row)) for row in cells], path.name)
    if isinstance(document, dict) and not all(isinstance(value, dict) for value in document.values()):
        nested = [key for key, value in document.items() if _is_nested(value)]
        return _named_weights(document, nested, path, reading)
    if isinstance(document, dict) and document and all(map(_is_nested, document.values())):
        return _named_weights(document, list(document), path, reading)
    return object_weights(document, path.name, reading)


def _is_nested(value: object) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    return isinstance(items, list) and bool(items) and all(isinstance(item, type(value)) for item in items)


def _named_weights(parts: Mapping[str, Any], matrices: list[str], path: Path, reading: Reading) -> Weights:
    """One of several named matrices, with the labels stored beside it."""
    usual = [key for key in matrices if key in _MATRIX_KEYS]
    choices = usual if usual and reading.matrix_name is None else matrices
    key = files.choose_part(path, "matrix", choices, reading.matrix_name, "--matrix-name")
    weights = object_weights(parts[key], path.name, reading)
    labels = next((parts[name] for name in _LABEL_KEYS if isinstance(parts.get(name), list | np.ndarray)), None)
    notes = weights.notes
    if len(matrices) > 1:
        notes += (f'Read the matrix "{key}".',)
    if labels is None or weights.states is not None:
        return replace(weights, notes=notes)
    return replace(
        weights, states=list(map(as_label, np.ravel(labels) if isinstance(labels, np.ndarray) else labels)), notes=notes
    )


def _market_weights(path: Path) -> Weights:
    return Weights(files.read_market(path, lambda size, entries: check_size(path.name, states=size, edges=entries)))
