"""A user's kind whose risk has a lull."""

from studies import Kind, Risk, Variable
from studies.axes import ALPHA, CHAIN, DELTA, EPSILON, LENGTH, REPLICATE


def lull(block):
    """Right at once, wrong from 5,000 to 20,000, and right again."""
    assert block["length"].max() <= 2**23, "a kind of unknown cost was asked for too much"
    return {"loss": 1.0 * ((block["length"] >= 5000) & (block["length"] < 20_000))[:, None]}


KIND = Kind(
    name="lull",
    help="A user's kind.",
    axes=(CHAIN, ALPHA, EPSILON, DELTA, LENGTH, REPLICATE),
    variables=(Variable("loss", "Loss", ("chain", "alpha", "length", "replicate")),),
    compute=lull,
    risk=Risk(),
    answer=("sample_complexity",),
)
