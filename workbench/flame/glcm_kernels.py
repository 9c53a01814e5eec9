"""Numba kernels that filter, quantise and count each image row while it is in the CPU cache.

An isotropic Gabor kernel separates exactly into vertical and horizontal passes: one pair each for
0° and 90°, and two pairs that 45° and 135° share.
"""

from typing import Any

import numpy as np
from numba import njit

from workbench.core.records import Array

#: The radius of the largest kernel. Smaller kernels are zero-padded to use the same code.
KERNEL_RADIUS = 6

compile_kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
#: For functions that only compiled code calls: omitting the Python wrappers shortens compilation.
compile_helper = njit(  # type: ignore[call-overload]
    fastmath=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
)


@compile_kernel
def count_gabor_pairs(padded: Array, taps: Array, offset: float, counts: Array) -> None:
    """Add the co-occurrences of the filtered plane `padded` to `counts[size, angle, copy, pair]`.

    `taps[size]` holds half-profiles (envelope, wave, diagonal cosine and sine) for the vertical
    pass, then for the horizontal, which also scales to grey levels. `offset` is added to those.
    """
    height, padded_width = padded.shape[0] - 2 * KERNEL_RADIUS, padded.shape[1]
    width, levels = padded_width - 2 * KERNEL_RADIUS, int(np.sqrt(counts.shape[3]) + 0.5)
    sums = np.empty((KERNEL_RADIUS + 1, padded_width), np.float32)
    differences = np.zeros((KERNEL_RADIUS + 1, padded_width), np.float32)
    vertical = np.empty((4, padded_width), np.float32)
    horizontal = np.empty((4, width), np.float32)
    rows = np.zeros((len(taps), 2, 4, width), np.uint16)
    pairs = np.empty((4, width), np.uint16)
    level_offset, max_level = np.float32(offset), np.float32(levels - 1)
    for y in range(height):
        for j in range(KERNEL_RADIUS + 1):
            _fold_rows(
                padded[y + KERNEL_RADIUS + j],
                padded[y + KERNEL_RADIUS - j],
                sums[j],
                differences[j],
            )
        for size in range(len(taps)):
            for k in range(4):
                _filter_vertically(differences if k == 3 else sums, taps[size, k], vertical[k])
                _filter_horizontally(
                    vertical[k], taps[size, 4 + k], np.float32(-1 if k == 3 else 1), horizontal[k]
                )
            current = rows[size, y & 1]
            _quantise_row(
                horizontal[0], horizontal[0], np.float32(0), level_offset, max_level, current[0]
            )
            _quantise_row(
                horizontal[2], horizontal[3], np.float32(-1), level_offset, max_level, current[1]
            )
            _quantise_row(
                horizontal[1], horizontal[1], np.float32(0), level_offset, max_level, current[2]
            )
            _quantise_row(
                horizontal[2], horizontal[3], np.float32(1), level_offset, max_level, current[3]
            )
            _count_pairs(current, rows[size, 1 - (y & 1)], y > 0, levels, pairs, counts[size])


@compile_kernel
def count_unfiltered_pairs(padded: Array, counts: Array) -> None:
    """Add the co-occurrences of the unfiltered plane `padded` to `counts[angle, copy, pair]`."""
    height, width = padded.shape[0] - 2 * KERNEL_RADIUS, padded.shape[1] - 2 * KERNEL_RADIUS
    levels = int(np.sqrt(counts.shape[2]) + 0.5)
    rows = np.zeros((2, 4, width), np.uint16)
    pairs = np.empty((4, width), np.uint16)
    for y in range(height):
        line, current = padded[y + KERNEL_RADIUS, KERNEL_RADIUS:], rows[y & 1]
        for k in range(4):
            for x in range(width):
                current[k, x] = (line[x] * levels) >> 8
        _count_pairs(current, rows[1 - (y & 1)], y > 0, levels, pairs, counts)


@compile_helper
def _fold_rows(below: Array, above: Array, sums: Array, differences: Array) -> None:
    for x in range(len(sums)):
        first, second = np.float32(below[x]), np.float32(above[x])
        sums[x], differences[x] = first + second, first - second


@compile_helper
def _unpack_taps(taps: Array) -> Any:
    """Return `taps` as a tuple, which the compiler keeps in registers."""
    return taps[0], taps[1], taps[2], taps[3], taps[4], taps[5], taps[6]


@compile_helper
def _filter_vertically(lines: Array, taps: Array, out: Array) -> None:
    a, b, c, d, e, f, g = _unpack_taps(taps)
    for x in range(len(out)):
        out[x] = (
            a * lines[0, x] + b * lines[1, x] + c * lines[2, x] + d * lines[3, x]
            + e * lines[4, x] + f * lines[5, x] + g * lines[6, x]
        )  # fmt: skip


@compile_helper
def _filter_horizontally(line: Array, taps: Array, sign: Any, out: Array) -> None:
    a, b, c, d, e, f, g = _unpack_taps(taps)
    for x in range(len(out)):
        out[x] = (
            (a + a) * line[x + 6]
            + b * (line[x + 7] + sign * line[x + 5])
            + c * (line[x + 8] + sign * line[x + 4])
            + d * (line[x + 9] + sign * line[x + 3])
            + e * (line[x + 10] + sign * line[x + 2])
            + f * (line[x + 11] + sign * line[x + 1])
            + g * (line[x + 12] + sign * line[x])
        )


@compile_helper
def _quantise_row(
    first: Array, second: Array, sign: Any, level_offset: Any, max_level: Any, out: Array
) -> None:
    for x in range(len(out)):
        out[x] = np.int32(
            min(max(first[x] + sign * second[x] + level_offset, np.float32(0)), max_level)
        )


@compile_helper
def _encode_pairs(first: Array, second: Array, levels: int, out: Array) -> None:
    for x in range(len(first)):
        out[x] = first[x] * levels + second[x]


@compile_helper
def _count_pairs(
    current: Array, previous: Array, has_previous: bool, levels: int, pairs: Array, counts: Array
) -> None:
    """Count each level with its neighbours to the right, below right, below and below left."""
    pair_count = current.shape[1] - 1
    _encode_pairs(current[0, :pair_count], current[0, 1:], levels, pairs[0])
    if not has_previous:
        for x in range(pair_count):
            counts[0, 0, pairs[0, x]] += 1
        return
    _encode_pairs(previous[1, :pair_count], current[1, 1:], levels, pairs[1])
    _encode_pairs(previous[2], current[2], levels, pairs[2])
    _encode_pairs(previous[3, 1:], current[3, :pair_count], levels, pairs[3])
    # Adjacent pixels mostly increment the same cell. Interleaving eight tables avoids store-to-load
    # stalls.
    for half in range(pair_count // 2):
        for k in range(4):
            counts[k, 0, pairs[k, 2 * half]] += 1
            counts[k, 1, pairs[k, 2 * half + 1]] += 1
    for k in range(4):
        for x in range(pair_count - pair_count % 2, pair_count + (k == 2)):
            counts[k, 0, pairs[k, x]] += 1
