"""``lazychain replay``."""

import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from estimators.errors import InputError
from orchestrator.cli.output import FormatOption, Table, emit, note, show
from orchestrator.cli.run_options import PLUGIN_HELP, StoreArgument, WhereOption

if TYPE_CHECKING:
    from orchestrator.store.store import Store


def command(
    store: StoreArgument,
    where: WhereOption = None,
    plugin: Annotated[list[Path] | None, typer.Option(help=PLUGIN_HELP)] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Open Python's debugger where the cell raises.")] = False,
    output: FormatOption = "table",
) -> None:
    """Recompute one cell in this process, beside what is stored. By default, the first that failed."""
    import numpy as np

    from orchestrator.execution.work import blas
    from orchestrator.store.code import with_code
    from orchestrator.store.location import locate
    from orchestrator.store.store import Store
    from studies.protocol import DONE

    opened = Store.open(locate(store))
    study = with_code(opened.whole_study(), plugin or ())
    at = _chosen_cell(opened, where) if where else _first_failed_cell(opened)
    cell = {axis: study.axes[axis][position] for axis, position in at.items()}
    note("Replaying " + " ".join(f"{axis}={show(str(value))}" for axis, value in cell.items()))
    spans = {
        a.name: at[a.name] if a.role == "single" else range(at[a.name], at[a.name] + 1) for a in study.kind.cell_axes
    }
    try:
        with blas().limit(limits=1):
            values = study.block(**spans).compute()
    except Exception as error:
        traceback.print_exc()
        if debug:
            import pdb

            pdb.post_mortem(error.__traceback__)
        raise typer.Exit(1) from None
    box = {axis: slice(position, position + 1) for axis, position in at.items()}
    done = opened.read("status", box).item() == DONE
    pairs: dict[str, tuple[Any, Any]] = {
        name: (v.item(), opened.read(name, box).astype(v.dtype).item() if done else None) for name, v in values.items()
    }
    same = all(np.array_equal(*pair, equal_nan=True) for pair in pairs.values()) if done else None
    document = {"cell": cell, "identical": same}
    document |= {key: {name: pair[k] for name, pair in pairs.items()} for k, key in enumerate(("replayed", "stored"))}
    table = Table(["variable", "replayed", "stored"], [(name, *pair) for name, pair in pairs.items()])
    emit(output, document=document, tables=[table])
    note(
        {
            True: "Identical to the store, bit for bit.",
            False: "This differs from the store.",
            None: "The cell is not done in the store.",
        }[same]
    )
    raise typer.Exit(1 if same is False else 0)


def _chosen_cell(store: Store, conditions: list[str]) -> dict[str, int]:
    from orchestrator.selection import positions

    study = store.study
    chosen = positions(study.axes, study.kind, conditions)
    at = {axis: chosen.get(axis, range(len(study.axes[axis]))) for axis in study.kind.dims}
    if open_axes := [axis for axis in at if len(at[axis]) > 1]:
        more = " ".join(f"--where {axis}={study.axes[axis][at[axis][0]]}" for axis in open_axes)
        raise InputError(f"that is more than one cell. Add, say: {more}")
    return {axis: int(along[0]) for axis, along in at.items()}


def _first_failed_cell(store: Store) -> dict[str, int]:
    import numpy as np

    from studies.protocol import FAILED

    for box in store.written_tiles():
        for offsets in np.argwhere(store.read("status", box) == FAILED)[:1]:
            return {axis: span.start + int(offset) for (axis, span), offset in zip(box.items(), offsets, strict=True)}
    raise InputError(f"no cell has failed. Name one with --where, on each of: {', '.join(store.study.kind.dims)}.")
