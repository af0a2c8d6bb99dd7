"""Saving pictures and pages. Each carries a hash of itself, so ours can be replaced, and nothing else is."""

import hashlib
import itertools
import re
import zlib
from pathlib import Path
from typing import Annotated, Any

import typer

from estimators.errors import InputError
from orchestrator.cli.output import note
from orchestrator.cli.saving import new_file

PICTURES = (".png", ".svg", ".pdf")
_SEAL = re.compile(rb"lazychain-sha256:([0-9a-f]{64})")
_LARGEST = 2**28


def checked_output(path: Path | None, suffixes: tuple[str, ...] = PICTURES, *, force: bool = False) -> Path | None:
    """Refuse, before any work, a file that could not be written."""
    if path is None:
        return None
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}, which sets the format.")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}.")
    if not (force or _is_free(path)):
        raise InputError(f"{path} exists, and lazychain did not draw it, or it was edited since. Choose another name.")
    return path


PlotOption = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", callback=lambda path: checked_output(path), help="Draw a .png, .svg or .pdf."
    ),
]


def store_name(store: str) -> str:
    return store.rstrip("/").rpartition("/")[2] if "://" in store else Path(store).resolve().name


def default_output(store: str, ending: str) -> Path:
    """A name in the current folder, after the store. It is numbered if a file that is not ours has it."""
    first = Path(re.sub(r"[^\w.+=-]", "_", store_name(store).removesuffix(".zarr") + ending))
    numbered = (first.with_stem(f"{first.stem}-{count}") for count in itertools.count(2))
    return next(filter(_is_free, itertools.chain([first], numbered)))


def save_picture(picture: Any, path: Path, *, force: bool = False, dpi: int = 200) -> None:
    from orchestrator import plotting

    save_sealed(plotting.render(picture, path.suffix.lower()[1:], dpi=dpi), path, force=force)
    note(f"Wrote {path}.")


def save_sealed(content: bytes, path: Path, *, force: bool = False) -> None:
    suffix = path.suffix.lower()
    place = {".png": len(content) - 12, ".pdf": content.rfind(b"startxref")}.get(suffix, len(content))
    seal = _seal(suffix, hashlib.sha256(content).hexdigest().encode())
    with new_file(path, force=force or _is_free(path)) as partial:
        partial.write_bytes(content[:place] + seal + content[place:])


def _seal(suffix: str, digest: bytes) -> bytes:
    """A comment, as each format writes one."""
    text = b"lazychain-sha256:" + digest
    if suffix == ".png":
        chunk = b"tEXtComment\0" + text
        return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return b"%% %s\n" % text if suffix == ".pdf" else b"<!-- %s -->\n" % text


def _is_free(path: Path) -> bool:
    """Whether nothing is there, or a file just as we wrote it."""
    if path.is_symlink():
        return False
    if not path.is_file() or path.stat().st_size > _LARGEST:
        return not path.exists()
    content = path.read_bytes()
    return any(
        hashlib.sha256(content.replace(_seal(path.suffix.lower(), digest), b"")).hexdigest() == digest.decode()
        for digest in _SEAL.findall(content)[-1:]
    )
