"""Making a store, and growing one. The root document is always written last: it is the commit.

A store's shape is fixed, so to grow it the larger one is staged inside it. Once the staged root exists,
that copy is the store for every reader. Promotion only copies it into place, so it can be begun again
after a kill at any point.
"""

import json

from orchestrator.store import layout
from orchestrator.store.location import PARTIAL, Location, concurrently
from orchestrator.store.regrid import copy_cells
from orchestrator.store.store import Store
from studies.study import Study


def create(location: Location, study: Study) -> None:
    """Make a store whose cells are all pending."""
    files = layout.skeleton(study, layout.tile_extents(study))
    root = files.pop(layout.ROOT)
    location.write_all(files)
    location.write(layout.ROOT, root)


def grow(old: Store, study: Study) -> None:
    """Replace a store by one for another grid, keeping every cell that the two share."""
    staged = old.location / layout.STAGED
    files = layout.skeleton(study, layout.tile_extents(study))
    root = files.pop(layout.ROOT)
    try:
        staged.write_all(files)
        copy_cells(old, Store(staged, json.loads(root)), study)
    except OSError:
        old.location.remove(layout.STAGED)  # Give a full disk its space back.
        raise
    staged.write(layout.ROOT, root)
    settle(old.location)


def settle(location: Location) -> None:
    """Finish a promotion that has begun, and clear away what a killed writer left."""
    staged = location / layout.STAGED
    root = staged.read(layout.ROOT)
    if root is not None:
        outdated = location.read(layout.ROOT)
        location.remove(layout.ROOT)  # Other programs must not open a mixture of the two.
        for document in filter(None, (outdated, root)):
            concurrently(location.remove, (json.loads(document).get("consolidated_metadata") or {}).get("metadata", ()))
        keys = [key for key in staged.files() if key != layout.ROOT]
        concurrently(lambda key: location.write(key, staged.read(key) or b""), keys)
        location.write(layout.ROOT, root)
        staged.remove(layout.ROOT)
    location.remove(layout.STAGED)
    for key in location.files():
        if key.endswith(PARTIAL) and not key.startswith(layout.LEASES):
            location.remove(key)
