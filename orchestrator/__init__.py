"""How a study runs: planning, scheduling on Dask, storage in zarr, and queries."""

import lazy_loader

from orchestrator.shadowing import refuse_hidden_packages

refuse_hidden_packages()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
