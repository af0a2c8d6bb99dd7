import itertools

import numpy as np
import pytest

from estimators import InputError, as_chain, exact, memory
from estimators.chains import Reading

TREE = "context-tree:contexts=1/10/00,ones=0.3,0.8,0.1"
GOLDEN_MEAN = "context-tree:contexts=1/10/00,ones=0,0.5,0.25"


def word_law(source, length):
    """The stationary law of words, by brute force: run the source for long, then spell each word out."""
    size, symbols = len(source.table), source.symbols
    law = np.full(size, 1 / size)
    for _ in range(3000):
        law = (law[:, None] * source.table).reshape(symbols, size).sum(axis=0)
    words = np.zeros(symbols**length)
    for code, word in enumerate(itertools.product(range(symbols), repeat=length)):
        for past, weight in enumerate(law):
            for symbol in word:
                weight, past = weight * source.table[past, symbol], (past * symbols + symbol) % size
            words[code] += weight
    return words


@pytest.mark.parametrize("spec", [TREE, GOLDEN_MEAN, "linear:memory=3", "random-tree:depth=2,symbols=3"])
@pytest.mark.parametrize("depth", [0, 1, 2, 4])
def test_the_aggregated_model_has_the_sources_law_on_words(spec, depth):
    source = memory.as_source(spec)
    model = source.aggregated(depth)
    joint = model.stationary[:, None] * np.nan_to_num(model.transitions)
    assert joint.ravel() == pytest.approx(word_law(source, depth + 1), abs=1e-12)


def test_a_tree_reads_its_contexts_oldest_symbol_first():
    assert memory.as_source(TREE).table[:, 1].tolist() == [0.1, 0.3, 0.8, 0.3]


def test_the_linear_family_dies_down_as_its_weights_do():
    source = memory.as_source("linear:memory=5,rho=0.5,floor=0.1")
    # The weights are 64, 32, 16, 8 and 4 parts in 155, which leaves the floor at both ends.
    assert source.table[0b00101, 1] == pytest.approx(0.616129)
    assert source.decay.head == pytest.approx([8, 3.870968, 1.806452, 0.774194, 0.258065], abs=1e-6)
    assert source.decay.tail(5) == 0


def test_regimes_mix_as_slowly_as_they_escape_without_a_longer_memory():
    fast, slow = memory.load_sources("regimes:escape=1e-2|1e-9")
    assert exact.mixing_time(slow.chain()) == pytest.approx(np.log(2) / 2e-9, rel=1e-3)
    assert slow.decay.tail(1) == pytest.approx(fast.decay.tail(1))
    assert slow.aggregated(1).stationary == pytest.approx([0.25] * 4)


def test_the_restricted_chain_is_the_stochastic_complement():
    chain, keep = as_chain("dirichlet:d=6"), np.array([0, 1, 1, 0, 1, 0], bool)
    good, bad = chain.matrix[keep], chain.matrix[~keep]
    expected = good[:, keep] + good[:, ~keep] @ np.linalg.solve(np.eye(3) - bad[:, ~keep], bad[:, keep])
    restricted, law = memory.restricted_chain(chain, keep), exact.stationary_law(chain)[keep]
    assert restricted.matrix == pytest.approx(expected)
    assert exact.stationary_law(restricted) == pytest.approx(law / law.sum())
    assert restricted.states == ("1", "2", "4")


def test_the_restricted_path_strikes_out_the_other_contexts():
    run = np.array([0, 0, 1, 1, 0, 1, 0, 0])
    assert memory.restricted_path(run, 2, 2, np.array([1, 2])).tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "context,0,1\n1,0.7,0.3\n10,0.2,0.8\n00,0.9,0.1\n",
        "1,0.7,0.3\n10,0.2,0.8\n00,0.9,0.1\n",
        "My tree\n\npast;P0;P1\n1;0,7;0,3\n10;0,2;0,8\n00;0,9;0,1\n",
        "0,1,Context,note\n0.7,0.3,1,a guess\n0.2,0.8,10,\n0.9,0.1,00,\n",
        "context,P(1),P(0)\n1,0.3,0.7\n10,0.8,0.2\n00,0.1,0.9\n",
        "context,H,T,Total\nt,70,30,100\nTH,20,80,100\nHH,90,10,100\n",
    ],
)
def test_a_tree_in_a_file_is_the_same_source(tmp_path, text):
    (tmp_path / "tree.csv").write_text(text)
    assert memory.as_source(tmp_path / "tree.csv").table == pytest.approx(memory.as_source(TREE).table)


def test_a_row_that_rounding_cannot_explain_is_rescaled_only_on_request(tmp_path):
    (tmp_path / "tree.csv").write_text("0,0.5,0.3\n1,0.5,0.5\n")
    with pytest.raises(InputError, match=r'"0" sum to 0\.8'):
        memory.as_source(tmp_path / "tree.csv")
    assert memory.as_source(tmp_path / "tree.csv", Reading(normalize=True)).table[0, 0] == pytest.approx(5 / 8)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("context-tree:contexts=1/01/00,ones=0.3,0.8,0.1", "oldest symbol first"),
        ("context-tree:contexts=1/10,ones=0.3,0.8", 'ends in "00"'),
        ("context-tree:contexts=0/1,ones=0.3,1.5", "negative"),
        ("context-tree:contexts=0/1,ones=0,1", "not ergodic"),
        ("context-tree:contexts=0/2,ones=0.5,0.5", "not among"),
        ("random-order:k=1e30", "too many"),
        ("linear:floor=0", "floor must"),
        ("liner", 'Did you mean "linear"'),
        ([[0.5, 0.5]] * 3, "not a power"),
    ],
)
def test_a_bad_source_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        memory.as_source(source).chain()
