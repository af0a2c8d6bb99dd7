"""Writes python.md, the reference of ``import lazychain``, from the docstrings. Run it after changing one."""

import annotationlib
import inspect
import re
import textwrap
from pathlib import Path

import lazychain

PAGE = Path(__file__).with_name("python.md")
INTRODUCTION = """\
# Python reference

Everything here comes from `import lazychain`. Bad input raises `InputError`, which is a `ValueError`. Work left
undone for another reason raises `UnfinishedError`. Messages go to the logger `lazychain`, and
`lazychain.__version__` is the release. [More of the mathematics](mathematics-alone.md) is in the package `estimators`.

This page is written from the docstrings, by `python docs/write_reference.py`.
"""
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n((?: {4}.*\n?)*)", re.MULTILINE)


def page() -> str:
    index = ", ".join(f"[`{name}`](#{name.lower()})" for name in lazychain.__all__)
    return "\n".join([INTRODUCTION, textwrap.fill(index, 120) + "\n", *map(_entry, lazychain.__all__)])


def _entry(name: str) -> str:
    value = getattr(lazychain, name)
    summary, *sections = _SECTION.split(inspect.getdoc(value) or "")
    parts = [f"## {name}", _markdown(summary)]
    if not inspect.isclass(value):
        parts.insert(1, f"```text\n{textwrap.fill(_call(name, value), 116, subsequent_indent='    ')}\n```")
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text.strip()}\n```")
        elif text.strip() != "None":
            parts += [f"**{title}**", "\n".join(_item(*entry) for entry in _ENTRY.findall(text))]
    return "\n\n".join(parts) + "\n"


def _call(name: str, function: object) -> str:
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return f"lazychain.{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def _item(head: str, text: str) -> str:
    name, _, kind = head.partition(" : ")
    line = f"- `{name}` ({kind}): " if kind else f"- `{name}`: "
    return textwrap.fill(_markdown(line + " ".join(text.split())), 120, subsequent_indent="  ")


def _markdown(text: str) -> str:
    return re.sub(r":\w+:`", "`", text.strip().replace("``", "`"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
