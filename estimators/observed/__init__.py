"""Observed trajectories: reading and counting them, and what they say about their chain."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
