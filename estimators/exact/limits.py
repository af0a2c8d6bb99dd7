"""The sizes and tolerances that the dense and the sparse methods share."""

ALWAYS_DENSE = 1200
"""Up to this size, dense methods are used however few the edges are."""
MAX_POWER_STATES = 4096
"""The limit for whatever needs every row of a power of the matrix, or every eigenvalue."""
BALANCE_TOLERANCE = 1e-10
"""A chain is reversible if the flows along each edge and back differ by less than this part."""
RESOLUTION = 1e-6
"""A gap or rate is unresolved if a perturbation the size of rounding moves it by more than this part."""
