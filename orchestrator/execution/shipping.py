"""Pickling tasks for the workers."""

import annotationlib
import inspect
import io
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """cloudpickle evaluates a function's annotations, which fails for a name imported only for type checkers."""
        try:
            return super().reducer_override(obj)
        except NameError:
            if not inspect.isfunction(obj):
                raise
            obj.__annotations__ = annotationlib.get_annotations(obj, format=annotationlib.Format.STRING)
            return super().reducer_override(obj)


def dumps(value: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()
