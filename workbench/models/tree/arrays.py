"""Decision trees as plain arrays, which predict with NumPy alone."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from workbench.core.mapreduce import split_rows
from workbench.core.records import Array, Record

#: Traversals (rows times trees) processed at once: few enough to stay in the CPU cache.
TRAVERSALS_PER_BLOCK = 2**15
#: Traversal steps between checks for finished traversals.
STEPS_PER_CHECK = 4


class TreeEnsemble(Record):
    """Trees whose leaf values sum to the prediction. A leaf is both of its own children."""

    kind: Literal["trees"] = "trees"
    roots: Array
    #: Each node's left and right child. A row goes right if its input is above the threshold.
    children: Array
    feature: Array
    threshold: Array
    #: A number for each node, or a row of class probabilities.
    value: Array
    base: float = 0.0

    @model_validator(mode="after")
    def _check_acyclic(self) -> Self:
        node_indices = np.arange(len(self.children))[:, None]
        if not (
            (self.children > node_indices).all(axis=1) | (self.children == node_indices).all(axis=1)
        ).all():
            raise ValueError("a tree loops back on itself")
        return self

    def predict(self, inputs: Array) -> Array:
        """Return `base` plus the sum of the leaf values for `inputs` [row, input]."""
        predicted = np.empty((len(inputs), *self.value.shape[1:]))
        for rows in split_rows(len(inputs), max(TRAVERSALS_PER_BLOCK // len(self.roots), 1)):
            predicted[rows] = self.value[self.find_leaves(inputs[rows])].sum(axis=0, dtype=float)
        return predicted + self.base

    def find_leaves(self, inputs: Array) -> Array:
        """Return the leaf index that each row of `inputs` reaches, as [tree, row]."""
        row_count, input_count = inputs.shape
        with np.errstate(over="ignore"):
            flat_inputs = inputs.astype(np.float32).ravel()  # Trees are grown in single precision.
        children = self.children.ravel()
        leaves = self.roots.repeat(row_count)
        active, node = np.arange(len(leaves)), leaves.copy()
        row_offsets = active % row_count * input_count
        while len(active):
            for _ in range(STEPS_PER_CHECK):
                previous = node
                goes_right = flat_inputs.take(
                    row_offsets + self.feature.take(node)
                ) > self.threshold.take(node)
                node = children.take(2 * node + goes_right)
            leaves[active] = node
            unfinished = np.flatnonzero(node != previous)
            active, node, row_offsets = (
                active.take(unfinished),
                node.take(unfinished),
                row_offsets.take(unfinished),
            )
        return leaves.reshape(len(self.roots), row_count)


def build_tree(
    is_leaf: Array, left: Array, right: Array, feature: Array, threshold: Array, value: Array
) -> TreeEnsemble:
    """Build an ensemble of one tree from arrays with an element for each node."""
    node_indices = np.arange(len(is_leaf))[:, None]
    # Rounding down keeps every single-precision input on the side that it was grown on.
    threshold32 = threshold.astype(np.float32)
    threshold32 = np.where(
        threshold32 > threshold, np.nextafter(threshold32, np.float32(-np.inf)), threshold32
    )
    return TreeEnsemble(
        roots=np.zeros(1, np.int32),
        children=np.where(is_leaf[:, None], node_indices, np.column_stack([left, right])).astype(
            np.int32
        ),
        feature=np.where(is_leaf, 0, feature).astype(np.int16),
        threshold=np.where(is_leaf, 0, threshold32),
        value=np.array(value),
    )


def convert_sklearn_tree(tree: Any, multi_output: bool = False) -> TreeEnsemble:
    """Convert `tree`, the `tree_` of a fitted scikit-learn regression tree."""
    left, right = tree.children_left, tree.children_right
    value = tree.value[:, :, 0] if multi_output else tree.value[:, 0, 0]
    return build_tree(left < 0, left, right, tree.feature, tree.threshold, value)


def concatenate_trees(
    trees: Sequence[TreeEnsemble], weight: float = 1.0, base: float = 0.0
) -> TreeEnsemble:
    """Combine single `trees`, each times `weight`. Split nodes get value 0, to compress well."""
    roots = np.cumsum([0, *(len(tree.feature) for tree in trees[:-1])], dtype=np.int32)
    children = np.concatenate([t.children + root for t, root in zip(trees, roots, strict=True)])
    value = weight * np.concatenate([tree.value for tree in trees])
    value[children[:, 0] != children[:, 1]] = 0
    return TreeEnsemble(
        roots=roots,
        children=children,
        feature=np.concatenate([tree.feature for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        value=value,
        base=base,
    )
