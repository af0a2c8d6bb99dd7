"""Where an adaptive study stands. Its cells imply this, but only to the release whose rules chose them."""

import hashlib
import json
from dataclasses import asdict, dataclass

from orchestrator.store import layout
from orchestrator.store.chunks import Files
from orchestrator.store.store import Store


@dataclass(frozen=True)
class Findings:
    finished: bool = False
    cells_wanted: int = 0
    """By the end of the round in progress."""
    complexities: list[list] | None = None

    @classmethod
    def read(cls, store: Store) -> Findings:
        try:
            record = json.loads(store.private.read(layout.FINDINGS) or b"")
        except ValueError:
            return cls()
        return cls(**record["findings"]) if record["definition"] == _digest(store) else cls()

    def as_file(self, store: Store) -> Files:
        record = {"definition": _digest(store), "findings": asdict(self)}
        return {f"{store.manifest.folder}/{layout.FINDINGS}": json.dumps(record).encode()}


@dataclass(frozen=True)
class CellCounts:
    """An adaptive study's total is what it has asked for so far."""

    total: int
    done: int
    failed: int
    complete: bool

    @classmethod
    def of(cls, store: Store, counts: tuple[int, int] | None = None) -> CellCounts:
        findings = None if store.study.adaptive is None else Findings.read(store)
        done, failed = counts or store.count_cells()
        total = store.study.cells if findings is None else max(findings.cells_wanted, done + failed)
        return cls(total, done, failed, done == total and (findings is None or findings.finished))

    @property
    def pending(self) -> int:
        return self.total - self.done - self.failed


def _digest(store: Store) -> str:
    return hashlib.sha256(store.manifest.definition.encode()).hexdigest()
