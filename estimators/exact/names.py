"""Names that the declarations of studies list, kept apart so that they import at once."""

DISTANCE_BOUNDS = ("eigenvalue", "chi-square", "spectral", "first-step", "pseudo-spectral", "poincare", "cheeger")
"""The first is a lower bound on d(t), and the others are upper bounds."""

LAZY_CLAIMS = (
    *("theorem-1.4", "corollary-4.7", "inequality-3", "conjecture-4.6"),
    *("remark-4.9", "lemma-4.5", "lemma-4.5-quarter"),
)
"""Fried and Wolfer's statements on lazy chains."""
