"""Coding a long column of labels. They are mostly a few bytes long, and Arrow's own coding is several times slower."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow

from estimators.compiled import kernel

Word = np.uint64
_SHORT_BYTES = 15
_SLOT_BITS = 16
_MIXER = Word(0x9E3779B97F4A7C15)


def distinct_texts(column: pyarrow.ChunkedArray) -> tuple[np.ndarray, list[bytes]]:
    """Of an Arrow column of bytes without nulls: each row's position among the distinct values, and those."""
    codes, done, count = np.empty(len(column), np.int32), 0, 0
    slots, keys = np.full(2**_SLOT_BITS, -1, np.int32), np.zeros((2**_SLOT_BITS // 4, 2), "<u8")
    for chunk in filter(len, column.chunks):
        _, ends, content = chunk.buffers()
        padded = b"".join([content or b"", bytes(16)])
        words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)  # The eight bytes from each position.
        offsets = np.frombuffer(ends, np.int32, len(chunk) + 1, 4 * chunk.offset)
        count = _code(offsets, words, slots, keys, count, codes[done : done + len(chunk)])
        if count < 0:  # A label is long, or they are very many.
            with ThreadPoolExecutor(pyarrow.cpu_count()) as pool:
                coded = pyarrow.chunked_array(pool.map(pyarrow.Array.dictionary_encode, column.chunks)).combine_chunks()
            return np.from_dlpack(coded.indices), coded.dictionary.to_pylist()
        done += len(chunk)
    return codes, [key[: key[-1]] for key in map(bytes, keys[:count])]


@kernel
def _code(
    offsets: np.ndarray, words: np.ndarray, slots: np.ndarray, keys: np.ndarray, count: int, codes: np.ndarray
) -> int:
    """A label's key is its bytes, padded to 15, and their number. Returns how many keys are known, or -1."""
    for row in range(len(codes)):
        start, length = Word(offsets[row]), offsets[row + 1] - offsets[row]
        if length > _SHORT_BYTES:
            return -1
        if length < 8:
            low, high = words[start] & ((Word(1) << Word(8 * length)) - Word(1)), Word(0)
        else:
            low, high = words[start], words[start + Word(8)] & ((Word(1) << Word(8 * length - 64)) - Word(1))
        high |= Word(length) << Word(56)
        slot = ((low ^ high * _MIXER) * _MIXER) >> Word(64 - _SLOT_BITS)
        while slots[slot] >= 0 and (keys[slots[slot], 0] != low or keys[slots[slot], 1] != high):
            slot = (slot + Word(1)) & Word(len(slots) - 1)
        if slots[slot] < 0:
            if count == len(keys):
                return -1
            slots[slot], keys[count, 0], keys[count, 1] = count, low, high
            count += 1
        codes[row] = slots[slot]
    return count
