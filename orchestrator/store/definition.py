"""A study's definition and inputs as a store holds them: JSON, and arrays without pickle."""

import io
import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from estimators.plugins import Code
from orchestrator.errors import UnfinishedError
from studies.auto import Adaptive
from studies.declaration import declaration, inert_kind
from studies.parameters import Parameters, spec_parameters
from studies.protocol import Input, Kind
from studies.registry import find_kind, kind_names
from studies.study import Study


def describe(study: Study) -> dict[str, Any]:
    """The definition, without the content of its inputs and without code."""
    return {
        "kind": study.kind.name,
        "edition": study.edition,
        "seed": study.seed,
        "options": dict(study.options),
        "axes": {name: len(v) if isinstance(v, range) else v.tolist() for name, v in study.axes.items()},
        "identities": {name: [value.identity for value in values] for name, values in study.inputs.items()},
        "parameters": {name: _unspoken_parameters(values) for name, values in study.inputs.items()},
        "adaptive": study.adaptive and asdict(study.adaptive),
        "code": {
            key: {"name": code.name, "digest": code.digest, "origin": code.origin, "values": code.values}
            for key, code in study.code.items()
        },
        "declaration": declaration(study.kind),
    }


def _unspoken_parameters(values: Sequence[Input]) -> dict[str, Parameters]:
    """By label, those that an input's identity and label do not give."""
    spoken = {value.label: spec_parameters(value.identity) or spec_parameters(value.label) for value in values}
    return {
        value.label: {key: given if isinstance(given, str) else float(given) for key, given in value.parameters.items()}
        for value in values
        if value.parameters != spoken[value.label]
    }


def recall(definition: Mapping[str, Any]) -> Study:
    """The study that was described. Its inputs have no content, and nothing that it names is run."""
    name = definition["kind"]
    if "kind" in definition["code"] or name not in kind_names():
        kind = inert_kind(name, definition["declaration"])
    else:
        kind = find_kind(name)
        definition = _with_todays_names(definition, kind)
        kind = kind.having(definition["axes"], [v["name"] for v in definition["declaration"]["variables"]])
    axes: dict[str, np.ndarray | range] = {}
    for axis in kind.axes:
        values = definition["axes"][axis.name]
        dtype = object if axis.dtype is str else axis.dtype
        axes[axis.name] = range(values) if axis.role == "replicate" else np.array(values, dtype)
    inputs = {}
    for axis_name, identities in definition["identities"].items():
        given, pairs = (
            definition.get("parameters", {}).get(axis_name, {}),
            zip(definition["axes"][axis_name], identities, strict=True),
        )
        inputs[axis_name] = tuple(Input(label, identity, parameters=given.get(label, {})) for label, identity in pairs)
    adaptive = definition["adaptive"]
    if adaptive is not None:
        adaptive = Adaptive(**adaptive | {"ends": adaptive["ends"] and tuple(adaptive["ends"])})
    code = {key: Code(**record) for key, record in definition["code"].items()}
    edition = definition.get("edition", 1)
    options = {option.name: option.default_in(edition) for option in kind.options} | definition["options"]
    return Study(kind, definition["seed"], options, axes, inputs, adaptive, code, edition)


def _with_todays_names(definition: Mapping[str, Any], kind: Kind) -> Mapping[str, Any]:
    renamed = {axis.former_name: axis.name for axis in kind.axes}
    return {**definition, "axes": {renamed.get(name, name): values for name, values in definition["axes"].items()}}


def pack_inputs(inputs: Mapping[str, Sequence[Input]]) -> bytes:
    """An ``.npz`` with each axis's arrays of one name laid end to end, and a JSON index of their shapes."""
    index, pieces = {}, dict[str, list[np.ndarray]]()
    for axis, values in inputs.items():
        index[axis] = [{"details": v.details, "shapes": {k: a.shape for k, a in v.arrays.items()}} for v in values]
        for value in values:
            for name, array in value.arrays.items():
                pieces.setdefault(f"{axis}.{name}", []).append(array.ravel())
    arrays: dict[str, Any] = {key: np.concatenate(parts) for key, parts in pieces.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, index=np.frombuffer(json.dumps(index).encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack_inputs(study: Study, packed: bytes | None) -> Study:
    """Give a recalled study's inputs their content."""
    try:
        arrays = dict(np.load(io.BytesIO(packed or b""), allow_pickle=False))
        index = json.loads(arrays.pop("index").tobytes())
    except EOFError, KeyError, ValueError, zipfile.BadZipFile:
        raise UnfinishedError("the store's copy of its inputs is damaged. Run the study's own command again.") from None
    offsets = dict.fromkeys(arrays, 0)

    def take(key: str, shape: list[int]) -> np.ndarray:
        offsets[key] += math.prod(shape)
        return arrays[key][offsets[key] - math.prod(shape) : offsets[key]].reshape(shape)

    def fill(axis: str, value: Input, record: dict[str, Any]) -> Input:
        content = {name: take(f"{axis}.{name}", shape) for name, shape in record["shapes"].items()}
        return Input(value.label, value.identity, content, record["details"], parameters=value.parameters)

    inputs = {
        axis: tuple(fill(axis, value, record) for value, record in zip(values, index[axis], strict=True))
        for axis, values in study.inputs.items()
    }
    return replace(study, inputs=inputs)
