"""Writes the reference values of the texture tests, with OpenCV and scikit-image.

The tests cannot call scikit-image, which has no wheel for Python 3.15. Run this on Python 3.14.
"""

from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops

OUTPUT_PATH = Path(__file__).parents[1] / "tests/flame/texture_reference.npz"
STATISTICS = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "ASM")
ANGLES = np.radians([0, 45, 90, 135])
#: Height, width and grey levels of each simulated frame.
CASES = ((121, 163, 32), (97, 130, 64), (31, 45, 32), (8, 21, 32))


def compute_statistics(grey, angle, levels):
    matrix = graycomatrix(grey.astype(np.uint8), [1], [angle], levels, True, True)
    return [graycoprops(matrix, name)[0, 0] for name in STATISTICS]


def compute_gabor_statistics(plane, size, angle, levels):
    kernel = cv2.getGaborKernel((size, size), size / 5, angle, size / 2, 1, 0)
    response = cv2.filter2D(plane, cv2.CV_64F, kernel / np.abs(kernel).sum())
    return compute_statistics(((response + 12) * levels / 40).clip(0, levels - 1), angle, levels)


def main():
    arrays = {}
    for index, (height, width, levels) in enumerate(CASES):
        noise = np.random.default_rng(index).normal(size=(height, width, 3))
        frame = (130 + 160 * gaussian_filter(noise, (1, 1, 0))).clip(0, 255).astype(np.uint8)
        planes = frame.transpose(2, 0, 1).copy()
        arrays[f"frame_{index}"], arrays[f"levels_{index}"] = frame, levels
        arrays[f"gabor_{index}"] = [
            compute_gabor_statistics(plane, size, angle, levels)
            for plane in planes
            for size in (9, 11, 13)
            for angle in ANGLES
        ]
        arrays[f"plain_{index}"] = [
            compute_statistics(plane // (256 // levels), angle, levels)
            for plane in planes
            for angle in ANGLES
        ]
    np.savez_compressed(OUTPUT_PATH, **arrays)


if __name__ == "__main__":
    main()
