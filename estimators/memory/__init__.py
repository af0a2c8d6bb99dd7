"""Sources with long memory, and what can be estimated while they mix slowly (Asadi et al.)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
