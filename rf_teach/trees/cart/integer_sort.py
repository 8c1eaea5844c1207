"""Stable sorts of small integer keys, which allocate nothing.

A sort's output is an array of items, `key << 32 | index`, in ascending order.
Hot loops cast indices to np.uint32, so that Numba skips the check for a negative index.
"""

from typing import NamedTuple

import numpy as np

from rf_teach.trees.jit import jit_inline

INDEX_BITS = 32
INDEX_MASK = 2**INDEX_BITS - 1
MAX_KEYS_FOR_COUNTING = 96
BLOCK_SIZE = 8  # The compiler vectorizes the comparisons with one block of keys.
PADDING_KEY = 2**32 - 1


class SortBuffers(NamedTuple):
    """The keys to sort, and temporary arrays."""

    keys: np.ndarray
    positions: np.ndarray
    partly_sorted: np.ndarray
    digit_counts: np.ndarray  # All zero between sorts.

    @classmethod
    def allocate(cls, n_keys: int) -> SortBuffers:
        return cls(
            keys=np.empty(n_keys + 256, np.uint32),
            positions=np.empty(256, np.uint32),
            partly_sorted=np.empty(n_keys, np.int64),
            digit_counts=np.zeros(4 * int(n_keys**0.5) + 8, np.uint32),
        )


@jit_inline
def sort_keys(n_keys: int, key_limit: int, items: np.ndarray, buffers: SortBuffers) -> None:
    """Sort `buffers.keys[:n_keys]`, which are all below `key_limit`, into `items`."""
    if n_keys <= MAX_KEYS_FOR_COUNTING:
        sort_by_counting(n_keys, items, buffers)
    else:
        sort_by_radix(n_keys, key_limit, items, buffers)


@jit_inline
def sort_by_counting(n_keys: int, items: np.ndarray, buffers: SortBuffers) -> None:
    """Branchless comparison counting: a key's position is the number of smaller keys."""
    keys = buffers.keys
    positions = buffers.positions
    for index in range(n_keys):
        keys[index] = (keys[index] << 8) | index  # The index makes equal keys distinct.
    for offset in range(BLOCK_SIZE):
        keys[np.uint32(n_keys + offset)] = PADDING_KEY
    n_padded = (n_keys + BLOCK_SIZE - 1) // BLOCK_SIZE * BLOCK_SIZE
    for index in range(n_padded):
        positions[index] = 0
    for start in range(0, n_keys, BLOCK_SIZE):
        block = keys[start:]
        for index in range(n_padded):
            n_smaller = 0
            for offset in range(BLOCK_SIZE):
                n_smaller += int(block[offset] < keys[index])
            positions[index] += n_smaller
    for index in range(n_keys):
        key = int(keys[index]) >> 8
        items[positions[index]] = (key << INDEX_BITS) | index


@jit_inline
def sort_by_radix(n_keys: int, key_limit: int, items: np.ndarray, buffers: SortBuffers) -> None:
    """Radix sort in two passes: by the low half of each key's bits, then by the high half."""
    digit_bits = 1
    while 1 << (2 * digit_bits) < key_limit:
        digit_bits += 1
    radix = 1 << digit_bits
    digit_mask = radix - 1

    keys = buffers.keys
    low_offsets = buffers.digit_counts[:radix]
    high_offsets = buffers.digit_counts[radix : 2 * radix]
    for index in range(n_keys):
        key = keys[index]
        low_offsets[np.uint32(key & digit_mask)] += 1
        high_offsets[np.uint32(key >> digit_bits)] += 1
    low_total = high_total = 0
    for digit in range(radix):  # Exclusive prefix sums turn the counts into offsets.
        low_count = low_offsets[digit]
        high_count = high_offsets[digit]
        low_offsets[digit] = low_total
        high_offsets[digit] = high_total
        low_total += low_count
        high_total += high_count

    for index in range(n_keys):
        low_digit = np.uint32(keys[index] & digit_mask)
        buffers.partly_sorted[low_offsets[low_digit]] = (int(keys[index]) << INDEX_BITS) | index
        low_offsets[low_digit] += 1
    for item in buffers.partly_sorted[:n_keys]:
        high_digit = np.uint32(item >> (INDEX_BITS + digit_bits))
        items[high_offsets[high_digit]] = item
        high_offsets[high_digit] += 1
    for digit in range(2 * radix):
        buffers.digit_counts[digit] = 0
