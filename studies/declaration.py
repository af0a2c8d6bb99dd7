"""A kind's declaration as JSON, so that a store can be read and drawn without the code that filled it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NoReturn, Self

import numpy as np
import pydantic

from estimators.arrays import BoolArray, FloatArray, IntArray
from estimators.errors import InputError
from studies.figures import Figure
from studies.protocol import Axis, InputType, Kind, Risk, Variable
from studies.risk_estimate import Binomial

_DTYPES = {dtype.__name__: dtype for dtype in (float, int, str)}


def declaration(kind: Kind) -> dict[str, Any]:
    axes = [
        {"name": a.name, "help": a.help, "role": a.role, "dtype": a.dtype.__name__, "words": dict(a.words)}
        | {"inputs": a.inputs is not None}
        for a in kind.axes
    ]
    return {
        "help": kind.help,
        "axes": axes,
        "variables": [dataclasses.asdict(variable) for variable in kind.variables],
        "risk": kind.risk and vars(kind.risk) | {"estimate": _estimate_name(kind.risk)},
        "answer": kind.answer,
        "figures": [dataclasses.asdict(figure) for figure in kind.figures],
        "proposes": kind.propose is not None,
    }


def inert_kind(name: str, declared: Mapping[str, Any]) -> Kind:
    """A kind that describes its store, and cannot compute."""
    inputs = InputType(_no_code, _no_code)
    axes = (a | {"dtype": _DTYPES[a["dtype"]], "inputs": inputs if a["inputs"] else None} for a in declared["axes"])
    return Kind(
        name=name,
        help=declared["help"],
        axes=tuple(Axis(**axis) for axis in axes),
        variables=pydantic.TypeAdapter(tuple[Variable, ...]).validate_python(declared["variables"]),
        compute=_no_code,
        answer=tuple(declared["answer"]),
        risk=declared["risk"] and _inert_risk(**declared["risk"]),
        figures=pydantic.TypeAdapter(tuple[Figure, ...]).validate_python(declared["figures"]),
        propose=_no_code if declared.get("proposes") else None,
    )


def _estimate_name(risk: Risk) -> str:
    return "binomial" if risk.estimate is Binomial else risk.estimate.__qualname__


def _inert_risk(variables: list[str], estimate: str = "binomial", **others: Any) -> Risk:
    return Risk(tuple(variables), estimate=Binomial if estimate == "binomial" else _UnknownRisk, **others)


class _UnknownRisk(Binomial):
    """Stands for a user's own estimate. Its cells may mean anything, so none is counted."""

    @classmethod
    def of(cls, values: np.ndarray, limit: FloatArray | None, done: BoolArray, failed: IntArray) -> Self:
        return super().of(values, limit, np.zeros_like(done), failed)


def is_inert(kind: Kind) -> bool:
    return kind.compute is _no_code


def _no_code(*_: object) -> NoReturn:
    raise InputError("a store holds no code. Name the file that declares this kind of study with --plugin.")
