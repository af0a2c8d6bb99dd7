"""The exact price of laziness, against Fried and Wolfer's bounds (Theorem 1.4 and Section 4)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from estimators import exact
from studies.axes import ALPHA, CHAIN, EPSILON
from studies.figures import Figure
from studies.protocol import Axis, Kind, Values, Variable

if TYPE_CHECKING:
    import xarray as xr

    from studies.block import Block
    from studies.study import Study

_ROUNDING = 1e-6
"""Several claims hold with equality, so a ratio must exceed 1 by more than the gaps are resolved to."""


def check(study: Study) -> None:
    for chain in study.objects("chain"):
        exact.require_irreducible(chain)


def compute_many(blocks: Sequence[Block]) -> list[Values]:
    cost = exact.lazy_costs([block["chain"] for block in blocks], blocks[0]["alpha"], blocks[0]["epsilon"])
    _, bound, ratio = np.stack([cost.claim(name) for name in blocks[0]["claim"]], axis=-1)
    gaps = ("spectral_gap", "absolute_gap", "multiplicative_gap", "pseudo_gap")
    by_chain = {f"lazy_{name}": getattr(cost.lazy, name)[..., 0] for name in gaps} | {
        "lazy_mixing_time": cost.lazy.mixing_time,
        "lazy_average_mixing_time": cost.lazy.average_mixing_time,
        "pseudo_gap": cost.original.pseudo_gap[:, 0, 0],
        "pseudo_k": cost.original.pseudo_k[:, 0, 0],
        "mixing_time": cost.original.mixing_time[:, 0],
        "bound": bound,
        "ratio": ratio,
    }
    return [{name: values[index] for name, values in by_chain.items()} for index in range(len(blocks))]


def conclude(results: xr.Dataset) -> dict[str, xr.DataArray]:
    ratio = results.ratio
    tested = ratio.count("chain")
    places = ratio.fillna(-1).argmax("chain")
    labels = np.where(tested > 0, results.chain.values[places.values], "").astype(object)
    summaries = {
        "worst_ratio": (ratio.fillna(-1).max("chain").where(tested > 0), "Largest ratio; above 1, the claim fails"),
        "worst_chain": (tested.copy(data=labels), "The chain with the largest ratio"),
        "violations": ((ratio > 1 + _ROUNDING).sum("chain"), "Chains on which the claim fails"),
        "chains_tested": (tested, "Chains to which the claim applies"),
    }
    return {
        name: array.drop_attrs(deep=False).assign_attrs(long_name=text) for name, (array, text) in summaries.items()
    }


_BY_ALPHA, _BY_THRESHOLD = ("chain", "alpha"), ("chain", "alpha", "epsilon")

KIND = Kind(
    name="lazy-cost",
    help="The gaps and mixing times of lazy chains, against the bounds of Fried and Wolfer.",
    axes=(
        CHAIN,
        replace(ALPHA, role="shared", default="0.1,0.5,0.9"),
        replace(EPSILON, help="The distance at which a chain counts as mixed.", default="0.25"),
        Axis("claim", "The statements to test.", "shared", str, ",".join(exact.LAZY_CLAIMS), choices=exact.LAZY_CLAIMS),
    ),
    variables=(
        Variable("ratio", "The bound against the truth; above 1, the claim fails", (*_BY_THRESHOLD, "claim")),
        Variable("bound", "The claim's bound, where it applies", (*_BY_THRESHOLD, "claim")),
        Variable("lazy_spectral_gap", "Spectral gap of the lazy chain", _BY_ALPHA),
        Variable("lazy_absolute_gap", "Absolute gap of the lazy chain", _BY_ALPHA),
        Variable("lazy_multiplicative_gap", "Gap of the lazy chain's multiplicative reversibilisation", _BY_ALPHA),
        Variable("lazy_pseudo_gap", "Pseudo-spectral gap of the lazy chain", _BY_ALPHA),
        Variable("lazy_mixing_time", "Mixing time of the lazy chain", _BY_THRESHOLD),
        Variable("lazy_average_mixing_time", "Average mixing time of the lazy chain", _BY_THRESHOLD),
        Variable("pseudo_gap", "Pseudo-spectral gap of the chain itself", ("chain",)),
        Variable("pseudo_k", "The power k at which it is attained", ("chain",)),
        Variable("mixing_time", "Mixing time of the chain itself", ("chain", "epsilon")),
    ),
    compute=lambda block: compute_many([block])[0],
    compute_many=compute_many,
    check=check,
    conclude=conclude,
    answer=("worst_ratio", "worst_chain", "violations", "chains_tested"),
    figures=(
        Figure(
            "claims",
            "The worst ratio of each claim over the chains. Above 1, the claim fails.",
            "worst_ratio",
            "Worst ratio (a claim fails above 1)",
            ("claim",),
            level=1,
        ),
        Figure(
            "ratios",
            "The ratio of each claim on each chain. Above 1, the claim fails.",
            "ratio",
            "Ratio (a claim fails above 1)",
            ("pseudo_gap", "chain"),
            ("alpha",),
            level=1,
        ),
        Figure(
            "gap",
            "The pseudo-spectral gap of the lazy chain.",
            "lazy_pseudo_gap",
            "Pseudo-spectral gap of the lazy chain",
            ("pseudo_gap", "alpha"),
        ),
    ),
)
