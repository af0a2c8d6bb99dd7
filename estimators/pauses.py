"""How often compiling or loading a kernel has started or ended. Work during which it changes is not worth timing.

It stands apart from the kernels, so that work without any does not import Numba.
"""

count = 0
