"""Coupling from the past (Propp and Wilson, 1996).

Let ``f_t`` be the random map of time ``-t``, and ``F_T = f_1 ∘ ... ∘ f_T``. Once ``F_T`` is constant, so is
every later one, with the same value, and that value has the stationary law. So the look-backs that are
tried affect the cost alone.
"""

from collections.abc import Iterator

import numpy as np

from estimators import chains, exact
from estimators.arrays import FloatArray, IntArray, WordArray
from estimators.chains.chain import Chain
from estimators.compiled import kernel
from estimators.errors import InputError
from estimators.numbers import parse_whole
from estimators.perfect.coupling import Maps, maps_of, move_walks, start_everywhere
from estimators.perfect.names import MAX_LOOK_BACK, Coupling, check_cap
from estimators.samplers.streams import Stream

MAX_SAMPLES = 10**9
_BATCH = 2**16
_MOVES_A_CALL = 2**25  # Ctrl-C is heard between calls.


class NoCoalescenceError(InputError):
    """The walks had not met at the cap. Keeping the samples that did finish would favour quick ones."""


def perfect_samples(
    chain: chains.ChainLike,
    count: int,
    *,
    seed: int = 0,
    coupling: Coupling = "independent",
    max_look_back: int = MAX_LOOK_BACK,
) -> IntArray:
    """Independent, exact draws from the stationary law of an irreducible chain, as positions in ``chain.states``.

    A periodic chain is replaced by its ½-lazy version, which has the same law. The first samples of a seed do
    not depend on ``count``, nor any on ``max_look_back``.
    """
    chain, count, cap = chains.as_chain(chain), parse_whole(count), check_cap(max_look_back)
    if not 0 <= count <= MAX_SAMPLES:
        raise InputError(f"the number of samples must lie between 0 and {MAX_SAMPLES:.0e}, not {count:g}.")
    exact.require_irreducible(chain)
    maps = maps_of(chain.lazy(0.5) if exact.period(chain) > 1 else chain, coupling)
    samples = np.empty(count, np.int64)
    walks, seen = np.empty(chain.size, np.int64), np.zeros(chain.size, np.int64)
    guess, tick = 1.0, 0
    for rows, keys in _keys(Stream(seed, chain.identity, "perfect"), range(count)):
        done = look_back = time = apart = 0
        while done < len(keys):
            done, look_back, time, apart, guess, tick = _draw(
                maps, keys, cap, _MOVES_A_CALL, walks, seen, samples[rows], done, look_back, time, apart, guess, tick
            )
            if look_back == cap and time == 0 and apart > 1:
                advice = 'Use the "independent" coupling' if maps.shared else "It mixes too slowly; raise the cap"
                raise NoCoalescenceError(
                    f"{chain.name}: {apart:,} walks were still apart after a look-back of {cap:,} steps, so no "
                    f"samples are returned: those that finished would be biased. {advice}."
                )
    return samples


def coalescence_times(
    chain: Chain, *, stream: Stream, replicates: range, coupling: Coupling = "independent", max_steps: int
) -> FloatArray:
    """Draws of the least look-back T at which ``F_T`` is constant: inf if the chain is periodic, NaN past the cap.

    The maps are independent and alike, so composing them forwards gives T the same law, in a single pass.
    """
    exact.require_irreducible(chain)
    maps, cap = maps_of(chain, coupling), check_cap(max_steps)
    times = np.full(len(replicates), np.inf)
    if exact.period(chain) > 1:
        return times
    walks, seen, tick = np.empty(chain.size, np.int64), np.zeros(chain.size, np.int64), 0
    for rows, keys in _keys(stream, replicates):
        done = time = apart = 0
        while done < len(keys):
            done, time, apart, tick = _meet(
                maps, keys, cap, _MOVES_A_CALL, walks, seen, times[rows], done, time, apart, tick
            )
    return times


def _keys(stream: Stream, replicates: range) -> Iterator[tuple[slice, WordArray]]:
    for first in range(0, len(replicates), _BATCH):
        rows = slice(first, first + _BATCH)
        yield rows, stream.states(replicates[rows])


@kernel
def _draw(
    maps: Maps,
    keys: WordArray,
    cap: int,
    budget: int,
    walks: IntArray,
    seen: IntArray,
    samples: IntArray,
    done: int,
    look_back: int,
    time: int,
    apart: int,
    guess: float,
    tick: int,
) -> tuple[int, int, int, int, float, int]:
    """Go on for ``budget`` moves from where the last call stopped. ``guess`` learns a look-back to try first."""
    moves = 0
    while done < len(keys) and moves < budget:
        if time == 0:
            time = look_back = min(cap, 2 * look_back if look_back else int(guess))
            apart = start_everywhere(walks)
        key = keys[done]
        while time > 0 and moves < budget:
            moves, tick = moves + apart, tick + 1
            apart = move_walks(maps, key, time, walks, apart, seen, tick)
            time -= 1
        if time == 0 and apart == 1:
            samples[done] = walks[0]
            done, look_back, guess = done + 1, 0, max(1.0, 0.97 * guess)
        elif time == 0:
            guess = min(float(cap), 1.2 * guess)
            if look_back == cap:
                break
    return done, look_back, time, apart, guess, tick


@kernel
def _meet(
    maps: Maps,
    keys: WordArray,
    cap: int,
    budget: int,
    walks: IntArray,
    seen: IntArray,
    times: FloatArray,
    done: int,
    time: int,
    apart: int,
    tick: int,
) -> tuple[int, int, int, int]:
    moves = 0
    while done < len(keys) and moves < budget:
        if time == 0:
            apart = start_everywhere(walks)
        key = keys[done]
        while apart > 1 and time < cap and moves < budget:
            moves, tick, time = moves + apart, tick + 1, time + 1
            apart = move_walks(maps, key, time, walks, apart, seen, tick)
        if apart == 1 or time == cap:
            times[done] = time if apart == 1 else np.nan
            done, time = done + 1, 0
    return done, time, apart, tick
