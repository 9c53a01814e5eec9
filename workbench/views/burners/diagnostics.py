"""Tables and charts of the forests' and the CART's fit and test accuracy."""

import numpy as np

from workbench.burners.forests import ForestScore, compute_accuracy
from workbench.burners.readings import find_most_frequent
from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_count, format_number
from workbench.views.blocks import Cell, Table
from workbench.views.burners.view_model import BurnerView
from workbench.views.charts import Axis, Chart, Heatmap

#: A confusion matrix shows only the most frequent patterns.
MAX_CONFUSION_ROWS = 7


def build_cluster_table(view: BurnerView) -> Table:
    """Tabulate each cluster's size and heat rate."""
    summary = view.models.cluster_summary
    percentage = format_number(view.settings.training.best_share, "%")
    return Table(
        "Clusters of conditions",
        [
            "Cluster",
            "Blocks",
            f"Heat rate ({view.unit})",
            f"Of the best {percentage} ({view.unit})",
        ],
        [
            [
                cluster_number,
                block_count,
                FixedPrecision(mean_rate, 1),
                FixedPrecision(best_rate, 1),
            ]
            for cluster_number, (block_count, mean_rate, best_rate) in enumerate(
                summary.clusters, 1
            )
        ],
        f"By k-means on {format_count(summary.component_count, 'principal component')}. A block is "
        "a short run of rows with one pattern. The forests learn from the best blocks.",
    )


def build_accuracy_table(view: BurnerView) -> Table:
    """Tabulate each general forest's accuracy, beside that of keeping the previous pattern."""
    rows: list[list[Cell]] = []
    for score in view.models.forest_scores:
        forests = [forest for forest in view.models.forests if forest.fuels == score.fuels]
        case_counts = [
            sum(forest.valve_off is not None for forest in forests),
            sum(forest.gas_off is not None for forest in forests),
        ]
        test_accuracies = [
            _format_accuracy(score.actual, predicted)
            for predicted in (score.predicted, score.previous)
        ]
        training = FixedPrecision(100 * score.training_accuracy, 1)
        rows.append(
            [_format_fuels(view, score), score.depth, *case_counts, training, *test_accuracies]
        )
    header = ["Fuels", "Depth", "Valve-off forests", "Gas-off forests", "Training data (%)"]
    return Table(
        "Accuracy of the pattern forests",
        [*header, "Test data (%)", "Keep the present pattern (%)"],
        rows,
        "How often the general forest predicts the exact pattern that was run in a best block. "
        "Patterns last for hours, so keeping the present one scores well while saving nothing."
        + (" The advice shown does not use these forests." * (view.settings.method == "effects")),
    )


def build_depth_table(view: BurnerView) -> Table:
    """Tabulate each general forest's validation accuracy by depth."""
    searched_depths = sorted(set(view.settings.training.depths))
    return Table(
        "Search for depth",
        ["Fuels", *(f"Depth {depth} (%)" for depth in searched_depths)],
        [
            [
                _format_fuels(view, score),
                *(
                    FixedPrecision(100 * score.accuracy_by_depth[depth], 1)
                    for depth in searched_depths
                ),
            ]
            for score in view.models.forest_scores
        ],
        "Accuracy on the last quarter of the training data, of forests grown on the rest.",
    )


def build_confusion_chart(view: BurnerView, score: ForestScore) -> Chart:
    """Chart the confusion matrix of `score` on the test data."""
    shown = find_most_frequent(score.actual, MAX_CONFUSION_ROWS)
    names = [
        "+".join(str(view.wall.get_code(*pair)) for pair in zip(score.fuels, pattern, strict=True))
        for pattern in shown.tolist()
    ]
    actual, predicted = (
        (masks[:, None] == shown).all(axis=2) for masks in (score.actual, score.predicted)
    )
    cells = actual.T.astype(float) @ np.column_stack([predicted, ~predicted.any(axis=1)])
    return Chart(
        f"{_format_fuels(view, score)}: most frequent test patterns",
        Axis("Predicted code", [*names, "Other"]),
        Axis("Actual code", names),
        [Heatmap(np.where(cells > 0, cells, np.nan))],
        colour_axis=Axis("Blocks"),
    )


def build_cp_table(view: BurnerView) -> Table:
    """Tabulate the CART's size and errors by complexity parameter."""
    tree, unit = view.models.heat_rate_tree, view.unit
    rows: list[list[Cell]] = [
        [
            f"{cp:g}" + " (chosen)" * (cp == tree.search.best_cp),
            leaves,
            *(FixedPrecision(error, 2) for error in (fold_rmse, rmse, mae)),
            FixedPrecision(r2, 3),
        ]
        for cp, fold_rmse, (leaves, rmse, mae, r2) in zip(
            tree.search.cps, tree.search.errors.mean(axis=0), tree.test_scores, strict=True
        )
    ]
    errors = [f"{name} ({unit})" for name in ("Fold RMSE", "Test RMSE", "Test MAE")]
    return Table(
        "CART for the heat rate",
        ["CP", "Leaves", *errors, "Test R²"],
        rows,
        "Chosen by 3-fold cross-validation, repeated three times. Neighbouring blocks are similar, "
        "so the fold RMSE is optimistic: the test data shows what to expect.",
    )


def _format_fuels(view: BurnerView, score: ForestScore) -> str:
    return " + ".join(view.wall.fuels[fuel] for fuel in score.fuels)


def _format_accuracy(actual: Array, predicted: Array) -> Cell:
    return FixedPrecision(100 * compute_accuracy(actual, predicted), 1) if len(actual) else None
