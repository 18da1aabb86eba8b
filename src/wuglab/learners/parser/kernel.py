"""PARSER's cycle. A unit is kept as the place in the exposure where it was first perceived."""

import numpy as np

from wuglab.learners.kernels.compiling import inline, kernel
from wuglab.ties import ROUNDING  # a weight that is at a threshold on paper is not above it


@inline
def same(ids: np.ndarray, one: int, other: int, length: int) -> bool:
    n = 0
    while n < length and ids[one + n] == ids[other + n]:
        n += 1
    return n == length


@kernel
def perceive(
    ids: np.ndarray,
    offsets: np.ndarray,
    sizes: np.ndarray,
    types: int,
    longest: int,
    decay: float,
    interference: float,
    threshold: float,
    gain: float,
    consolidation: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, length and weight of each unit that is left."""
    room = 2 * len(ids) + 1
    starts, lengths, weights = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    marks = np.empty(room, np.int64)  # one bit for each of a unit's tokens, to skip most units
    occurrences = np.zeros(types, np.int64)
    units = percepts = 0

    def signature(start: int, length: int) -> int:
        mark = 0
        for n in range(start, start + length):
            mark |= 1 << (ids[n] & 63)
        return mark

    def strengthen(start: int, length: int, units: int) -> int:
        mark = signature(start, length)
        for u in range(units):
            if marks[u] == mark and lengths[u] == length and same(ids, starts[u], start, length):
                weights[u] += gain
                return units
        starts[units], lengths[units], weights[units], marks[units] = start, length, gain, mark
        return units + 1

    for sequence in range(len(offsets) - 1):
        place, stop = offsets[sequence], offsets[sequence + 1]
        while place < stop and percepts < len(sizes):
            for u in range(units):
                weights[u] -= decay
            begun, components = place, 0
            while components < sizes[percepts] and place < stop:
                best, length = -1, 0
                for u in range(units):
                    fits = length < lengths[u] <= min(longest, stop - place)
                    if (
                        weights[u] > threshold + ROUNDING
                        and fits
                        and same(ids, starts[u], place, lengths[u])
                    ):
                        best, length = u, lengths[u]
                if best < 0:
                    length, units = 1, strengthen(place, 1, units)
                else:
                    weights[best] += consolidation
                    for n in range(place, place + length):
                        occurrences[ids[n]] += 1
                    for u in range(units):
                        if marks[u] & marks[best] and u != best:
                            pairings = 0
                            for n in range(starts[u], starts[u] + lengths[u]):
                                pairings += occurrences[ids[n]]
                            weights[u] -= interference * pairings
                    for n in range(place, place + length):
                        occurrences[ids[n]] = 0
                place, components = place + length, components + 1
            if components > 1:
                units = strengthen(begun, place - begun, units)
            for u in range(units - 1, -1, -1):
                if weights[u] <= ROUNDING:
                    units -= 1
                    starts[u], lengths[u] = starts[units], lengths[units]
                    weights[u], marks[u] = weights[units], marks[units]
            percepts += 1
    return starts[:units], lengths[:units], weights[:units]
