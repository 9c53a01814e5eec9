"""Texture features of one frame: Gabor filters and grey-level co-occurrence matrices (GLCM)."""

from functools import cache
from itertools import product

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.flame.settings import Texture

COLOURS = ("red", "green", "blue")
KERNEL_SIZES = (9, 11, 13)
#: In degrees, from the X axis towards the bottom of the image.
ANGLES = (0, 45, 90, 135)
STATISTICS = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "ASM")
FEATURE_NAMES = [
    "_".join(map(str, fields)) for fields in product(COLOURS, KERNEL_SIZES, ANGLES, STATISTICS)
]
KERNEL_RADIUS = max(KERNEL_SIZES) // 2


def build_gabor_kernel(size: int, angle: float) -> Array:
    """Return the real part of an isotropic Gabor kernel, `size` pixels wide, at `angle` degrees.

    Its absolute values sum to 1.
    """
    y, x = np.mgrid[:size, :size] - size // 2
    along = x * np.cos(np.radians(angle)) + y * np.sin(np.radians(angle))
    values = _compute_envelope(np.hypot(x, y), size) * np.cos(_compute_phase(along, size))
    return values / np.abs(values).sum()


def pad_colour_planes(frame: Array) -> Array:
    """Return the RGB `frame` as [colour, row, column], reflect-padded by `KERNEL_RADIUS`."""
    padding = ((0, 0), (KERNEL_RADIUS, KERNEL_RADIUS), (KERNEL_RADIUS, KERNEL_RADIUS))
    return np.ascontiguousarray(np.pad(frame.transpose(2, 0, 1), padding, "reflect"))


def compute_gabor_features(padded: Array, texture: Texture) -> Array:
    """Return the 216 Gabor-GLCM features of the `padded` planes, in `FEATURE_NAMES` order."""
    with IMPORT_LOCK:
        from workbench.flame.glcm_kernels import count_gabor_pairs

    low, high = texture.response_scale
    gain = texture.levels / (high - low)
    counts = np.zeros((3, len(KERNEL_SIZES), len(ANGLES), 2, texture.levels**2), np.int32)
    for colour, plane in enumerate(padded):
        if colour and _are_planes_equal(plane, padded[0]):  # Grey video.
            counts[colour] = counts[0]
        else:
            count_gabor_pairs(plane, _build_taps(gain), -low * gain, counts[colour])
    return _compute_statistics(counts, texture.levels)


def compute_glcm_features(padded: Array, texture: Texture) -> Array:
    """Return the 72 GLCM statistics of the unfiltered `padded` colour planes, as a baseline."""
    with IMPORT_LOCK:
        from workbench.flame.glcm_kernels import count_unfiltered_pairs

    counts = np.zeros((3, len(ANGLES), 2, texture.levels**2), np.int32)
    for plane, plane_counts in zip(padded, counts, strict=True):
        count_unfiltered_pairs(plane, plane_counts)
    return _compute_statistics(counts, texture.levels)


def compute_response_images(plane: Array, texture: Texture) -> Array:
    """Return the 12 filter responses of `plane`, with `response_scale` mapped to 0-255."""
    with IMPORT_LOCK:
        from scipy.signal import fftconvolve

    low, high = texture.response_scale
    filtered = [
        fftconvolve(np.pad(plane, size // 2, "reflect"), build_gabor_kernel(size, angle), "valid")
        for size, angle in product(KERNEL_SIZES, ANGLES)
    ]
    return ((np.array(filtered) - low) * (255 / (high - low))).clip(0, 255).astype(np.uint8)


def _are_planes_equal(first: Array, second: Array) -> bool:
    middle = len(first) // 2
    return np.array_equal(first[middle], second[middle]) and np.array_equal(first, second)


def _compute_envelope(distance: Array, size: int) -> Array:
    return np.exp(-0.5 * (distance / (size / 5)) ** 2)


def _compute_phase(distance: Array, size: int) -> Array:
    return 2 * np.pi * distance / (size / 2)


@cache
def _build_taps(gain: float) -> Array:
    """Return the kernels as the separable half-profiles that `count_gabor_pairs` takes."""
    offsets, taps = np.arange(KERNEL_RADIUS + 1), []
    for size in KERNEL_SIZES:
        envelope = _compute_envelope(offsets, size) * (offsets <= size // 2)
        envelope[0] /= 2  # Folding counts the middle twice.
        phase = _compute_phase(offsets, size)
        wave, cosine = envelope * np.cos(phase), envelope * np.cos(phase * 0.5**0.5)
        sine = envelope * np.sin(phase * 0.5**0.5)
        axial_gain, diagonal_gain = (
            gain * build_gabor_kernel(size, angle)[size // 2, size // 2] for angle in (0, 45)
        )
        horizontal = [
            axial_gain * wave,
            axial_gain * envelope,
            diagonal_gain * cosine,
            diagonal_gain * sine,
        ]
        taps.append([envelope, wave, cosine, sine, *horizontal])
    return np.array(taps, np.float32)


@cache
def _build_statistic_weights(levels: int) -> Array:
    i, j = np.indices((levels, levels), float).reshape(2, -1)
    squared_difference = (i - j) ** 2
    return np.column_stack(
        [
            squared_difference,
            abs(i - j),
            1 / (1 + squared_difference),
            (i + j) / 2,
            (i * i + j * j) / 2,
        ]
    )


def _compute_statistics(counts: Array, levels: int) -> Array:
    """Return the `STATISTICS` of each matrix in `counts`, after symmetrising and normalising it."""
    matrices = (counts[..., 0, :] + counts[..., 1, :]).reshape(-1, levels, levels)
    symmetric = (matrices + matrices.transpose(0, 2, 1)).reshape(len(matrices), -1).astype(float)
    total = symmetric.sum(axis=1)
    contrast, dissimilarity, homogeneity, mean, squares = (
        symmetric @ _build_statistic_weights(levels)
    ).T / total
    asm, variance = np.vecdot(symmetric, symmetric) / total**2, squares - mean**2
    correlation = 1 - contrast / (2 * np.where(variance > 1e-12, variance, np.inf))
    columns = [contrast, dissimilarity, homogeneity, np.sqrt(asm), correlation, asm]
    return np.column_stack(columns).ravel()
