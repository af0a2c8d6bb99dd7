"""Telling two initial laws apart after t steps of a chain (Berthet and Kanade)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
