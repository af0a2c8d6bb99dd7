"""Errors other than bad input."""


class UnfinishedError(RuntimeError):
    """Work was left undone, through no fault of the input. What was finished is safe."""
