"""Files as people save them: text, tables and arrays, before any meaning is read into them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
