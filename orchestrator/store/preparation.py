"""Bringing a store, whatever was done to it, to the state in which a study's cells can be added."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.errors import UnfinishedError
from orchestrator.store import growth, layout
from orchestrator.store.code import with_code
from orchestrator.store.damage import find_damage, find_damaged_axes, find_damaged_metadata, without
from orchestrator.store.lease import Lease
from orchestrator.store.merging import merge, same_definition
from orchestrator.store.store import Store
from studies.study import Study

_log = logging.getLogger("lazychain")


def prepare(
    lease: Lease, asked: Study | None, plugins: Sequence[Path], approve: Callable[[Store, Study], None]
) -> Store:
    """Make, mend, migrate or grow the store. Its ``study`` is then whole, with inputs and code.

    ``approve`` sees an existing store, and the study that it is to hold, before anything is changed. It may refuse.
    """
    growth.settle(lease)
    store = Store.find(lease.location)
    if store is None:
        assert asked is not None
        growth.create(lease, asked)
        return Store(lease.location, Store.open(lease.location).manifest, asked)
    stored = _stored_study(store, asked)
    merged = with_code(stored if asked is None else merge(lease.location, stored, asked), plugins)
    found = [*find_damage(store), *find_damaged_axes(store)]
    found += [damage for damage in find_damaged_metadata(store) if damage.file != layout.ROOT]
    sound = without(Store(store.location, store.manifest, stored), found)
    approve(sound, merged)
    if found:
        _log.warning("Mending %d damaged or missing chunks, such as %s.", len(found), found[0].file)
    outdated = store.manifest.format < layout.FORMAT
    if outdated:
        _log.info("Bringing %s to format %d, which earlier releases cannot read.", store.location, layout.FORMAT)
    if found or outdated or not store.has_whole_inputs() or not same_definition(stored, merged):
        growth.rebuild(lease, sound, merged)
        store = Store.open(lease.location)
    return Store(lease.location, store.manifest, merged)


def _stored_study(store: Store, asked: Study | None) -> Study:
    """The store's study with its inputs, which come from ``asked`` if they are damaged and it has them all."""
    try:
        return store.whole_study()
    except UnfinishedError:
        if asked is None:
            raise
        known = {(axis, v.label, v.identity): v for axis, values in asked.inputs.items() for v in values}
        wanted = {axis: [(axis, v.label, v.identity) for v in values] for axis, values in store.study.inputs.items()}
        if any(key not in known for keys in wanted.values() for key in keys):
            raise
    return replace(store.study, inputs={axis: tuple(known[key] for key in keys) for axis, keys in wanted.items()})
