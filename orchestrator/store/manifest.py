"""What a store is. It is kept apart from zarr's metadata, which other programs rewrite."""

import json
from dataclasses import asdict, dataclass

from estimators.errors import InputError
from orchestrator.store import layout
from orchestrator.store.chunks import Document, Files
from orchestrator.store.location import Location


@dataclass(frozen=True)
class Manifest:
    """Writing this file is what makes a store, or commits its next generation."""

    format: int
    generation: int
    """How often the store has been rebuilt: to grow it, to mend it, or from an earlier format."""
    folder: str
    """Holds this generation's inputs, seals and findings. Its name is never used again."""
    staged: bool
    """The arrays are in that folder too, and not yet in their places."""
    definition: str
    arrays: dict[str, Document]
    """The metadata of the axes and the cells."""
    derived: list[str]
    """The other arrays that lazychain has written. Any array not named here is the user's."""

    def as_file(self) -> Files:
        return {layout.MANIFEST: json.dumps(asdict(self)).encode()}

    @classmethod
    def read(cls, location: Location) -> Manifest | None:
        if (content := location.read(layout.MANIFEST)) is None:
            return None
        try:
            record = json.loads(content)
            refuse_later_format(location, record["format"])
            return cls(**record)
        except json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError:
            raise InputError(f"{location}/{layout.MANIFEST} is damaged. Restore it, or choose another store.") from None


def refuse_later_format(location: Location, version: int) -> None:
    if version > layout.FORMAT:
        raise InputError(f"{location} has format {version}, and this release reads {layout.FORMAT}. Upgrade lazychain.")
