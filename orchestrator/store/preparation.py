"""Bringing a store, whatever was done to it, to the state in which a study's cells can be added."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UnfinishedError
from orchestrator.store import growth, layout
from orchestrator.store.code import with_code
from orchestrator.store.damage import find_damage, repair
from orchestrator.store.definition import pack_inputs
from orchestrator.store.location import Location
from orchestrator.store.merging import merge, same_definition
from orchestrator.store.store import Store
from studies.study import Study

_log = logging.getLogger("lazychain")


def prepare(location: Location, asked: Study | None, plugins: Sequence[Path]) -> Store:
    """Make, mend or grow the store, under its lease. Its ``study`` is whole, with inputs and code."""
    growth.settle(location)
    store = Store.find(location)
    if store is None:
        assert asked is not None
        growth.create(location, asked)
        merged = asked
    else:
        study = _stored_study(store, asked)
        merged = with_code(study if asked is None else merge(location, study, asked), plugins)
        if found := find_damage(store):
            _log.warning("Mending %d damaged or missing chunks, such as %s.", len(found), found[0].file)
            repair(store, study, found)
        if not same_definition(study, merged):
            growth.grow(store, merged)
    store = Store.open(location)
    store.study = merged
    return store


def _stored_study(store: Store, asked: Study | None) -> Study:
    """The store's study with its inputs, which are written again if they are damaged and ``asked`` has them."""
    try:
        return store.whole_study()
    except UnfinishedError:
        if asked is None:
            raise
        known = {(axis, v.label, v.identity): v for axis, values in asked.inputs.items() for v in values}
        wanted = {axis: [(axis, v.label, v.identity) for v in values] for axis, values in store.study.inputs.items()}
        if any(key not in known for keys in wanted.values() for key in keys):
            raise
    study = replace(store.study, inputs={axis: tuple(known[key] for key in keys) for axis, keys in wanted.items()})
    store.location.write(layout.INPUTS, pack_inputs(study))
    return study
