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
    proposals_ended: bool = False
    """Whether a kind that proposes inputs has seen these cells, and has no more."""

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
        study = store.study
        findings = Findings.read(store) if study.adaptive or study.kind.propose else Findings()
        done, failed = counts or store.count_cells()
        total = study.cells if study.adaptive is None else max(findings.cells_wanted, done + failed)
        searched = study.adaptive is None or findings.finished
        proposed = study.kind.propose is None or findings.proposals_ended
        return cls(total, done, failed, done == total and searched and proposed)

    @property
    def pending(self) -> int:
        return self.total - self.done - self.failed


def _digest(store: Store) -> str:
    return hashlib.sha256(store.manifest.definition.encode()).hexdigest()
