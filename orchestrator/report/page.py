"""The page itself. Every text is escaped, and it has no script and loads nothing."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import jinja2


@dataclass(frozen=True)
class Grid:
    """A table whose cells are already text."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]


@dataclass(frozen=True)
class Picture:
    svg: bytes
    caption: str
    command: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Grid] = ()
    notes: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    code: str = ""


def render_page(*, title: str, summary: str, state: str, complete: bool, sections: Sequence[Section]) -> str:
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string(source)
    return template.render(title=title, summary=summary, state=state, complete=complete, sections=sections)
