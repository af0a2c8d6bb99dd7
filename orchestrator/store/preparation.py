"""Bringing a store, whatever was done to it, to the state in which a study's cells can be added."""

import logging
from dataclasses import replace

from orchestrator.errors import UnfinishedError
from orchestrator.store import growth, layout
from orchestrator.store.damage import find_damage, repair
from orchestrator.store.definition import pack_inputs
from orchestrator.store.location import Location
from orchestrator.store.store import Store
from studies.study import Study

_log = logging.getLogger("lazychain")


def prepare(location: Location, asked: Study | None) -> tuple[Store, Study]:
    """Make, mend or grow the store, under its lease. Return it, and the whole study that it now holds."""
    kind = asked.kind if asked else None
    growth.settle(location)
    store = Store.find(location, kind)
    if store is None:
        assert asked is not None
        growth.create(location, asked)
        return Store.open(location, kind), asked
    study = _stored_study(store, asked)
    if found := find_damage(store):
        _log.warning("Recomputing %d damaged or missing chunks, such as %s.", len(found), found[0].file)
        repair(store, study, found)
    merged = study if asked is None else growth.merge(location, study, asked)
    if not growth.same_grid(study, merged):
        growth.grow(store, merged)
    return Store.open(location, kind), merged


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
