"""What an experiment is: the study protocol, the kinds of study and their Monte Carlo summaries."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
