"""The models' tables."""

from collections.abc import Callable, Sequence

import numpy as np

from workbench.core.text import FixedPrecision, format_number
from workbench.data.quantities.arithmetic import has_true_zero
from workbench.models.output_model import BASELINE_KINDS, Score
from workbench.models.settings import MODEL_NAMES, ModelSettings
from workbench.models.tree.cart import TreeNode
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.views.blocks import Cell, Table
from workbench.views.models.model_view import ModelView, build_model_views

METRIC_HEADERS = ("RMSE", "MAE", "MRE (%)", "R²")


def build_summary_table(snapshot: Snapshot) -> Table:
    """Tabulate the selected model and its test errors for every output in `snapshot`."""
    views = build_model_views(snapshot)
    rows: list[list[Cell]] = [
        [
            view.title,
            view.unit,
            MODEL_NAMES[view.model.selected_score.kind],
            *_format_metrics(view, view.model.selected_score),
            view.round_error(view.model.baseline_score.mae),
        ]
        for view in views
    ]
    baseline = "predicts the median, whatever the inputs"
    if any(view.model.baseline_score.kind == "conditions" for view in views):
        baseline = "knows the conditions but no set-point"
    notes = [f"The baseline {baseline}.", *snapshot[MODELS].notes]
    header = ["Output", "Unit", "Model", *METRIC_HEADERS, "Baseline MAE"]
    return Table("Models in use", header, rows, " ".join(notes))


def build_leaderboard(view: ModelView) -> Table:
    """Tabulate the candidates of `view`, best first."""
    model, settings = view.model, view.snapshot.recipe.models
    is_chronological = settings.split == "later"
    rows: list[list[Cell]] = []
    for score in sorted(
        model.scores, key=lambda s: (s.kind in BASELINE_KINDS, s.eliminated, _get_sort_error(s))
    ):
        status = (
            "Baseline" if score.kind in BASELINE_KINDS else "Eliminated" if score.eliminated else ""
        )
        rows.append(
            [
                MODEL_NAMES[score.kind] + (f" ({score.description})" if score.description else ""),
                "In use" if score is model.selected_score else status,
                view.round_error(score.validation_error),
                *_format_metrics(view, score),
                *([view.round_error(score.detrended_mae)] if is_chronological else []),
                view.round_error(score.training_mae),
                FixedPrecision(score.training_r2, 3),
            ]
        )
    header = [
        "Model",
        "Status",
        "Validation",
        *METRIC_HEADERS,
        *(["Detrended MAE"] if is_chronological else []),
        "Training MAE",
        "Training R²",
    ]
    note = f"Errors are in {view.unit}. " if view.unit else ""
    note += (
        _describe_validation(settings)
        + " Training scores are on rows that the model was fitted to."
    )
    if any(score.eliminated for score in model.scores):
        note += " An eliminated model was far worse on one fold; its scores are from that fit."
    return Table(f"Leaderboard: {view.title}", header, rows, note)


def build_importance_table(snapshot: Snapshot) -> Table:
    """Tabulate each input's permutation importance for every output in `snapshot`."""
    views = build_model_views(snapshot)
    rows: list[list[Cell]] = [
        [name, *(float(view.model.importance[index]) for view in views)]
        for index, name in enumerate(snapshot[MODELS].used_inputs)
    ]
    header = ["Input", *(view.format_label(view.title) for view in views)]
    return Table("Input importance", header, rows)


def build_rule_table(view: ModelView) -> Table:
    """Tabulate each leaf of the displayed CART of `view` as a rule."""
    tree = view.model.tree
    assert tree
    rows: list[list[Cell]] = [
        [
            " and ".join(format_split(view, split) for split in _simplify_path(node)) or "Always",
            get_node_value(view, node),
            FixedPrecision(100 * node.row_count / tree.row_counts[0], 1),
        ]
        for node in tree.iterate_nodes()
        if node.is_leaf
    ]
    note = f"Values are in {view.unit}. " if view.unit else ""
    note += "These are the tree's first splits. They describe the history, and prove no cause."
    return Table(f"CART's rules: {view.title}", ["When", "Typical", "Rows (%)"], rows, note)


def stack_tables(
    title: str, views: Sequence[ModelView], build_table: Callable[[ModelView], Table]
) -> Table:
    """Concatenate `build_table(view)` for each of `views` into one workbook sheet."""
    rows = [[view.title, view.unit, *row] for view in views for row in build_table(view).rows]
    return Table(title, ["Output", "Unit", *build_table(views[0]).header], rows, workbook_only=True)


def format_split(view: ModelView, split: tuple[int, bool, float]) -> str:
    """Format `split` (input index, is above, threshold) as an inequality."""
    name, (_, above, threshold) = view.inputs[split[0]], split
    unit = view.snapshot.recipe.tags[name].unit
    return f"{name} {'>' if above else '≤'} {format_number(threshold, unit)}"


def get_node_value(view: ModelView, node: TreeNode) -> float:
    """Return the prediction at `node`, in the output's unit."""
    return float(view.model.target_transform.inverse_transform(np.array(node.value)))


def _simplify_path(node: TreeNode) -> list[tuple[int, bool, float]]:
    """Drop each split that a later one, on the same input and side, makes redundant."""
    return list({split[:2]: split for split in node.path}.values())


def _get_sort_error(score: Score) -> float:
    return score.mae if score.eliminated else score.validation_error


def _format_metrics(view: ModelView, score: Score) -> list[Cell]:
    errors = [view.round_error(score.rmse), view.round_error(score.mae)]
    # A mean relative error over 100 % shows only that some readings were near zero.
    has_mre = has_true_zero(view.snapshot.recipe.tags[view.name]) and not score.mre > 1
    mre = FixedPrecision(100 * score.mre, 2) if has_mre else None
    return [*errors, mre, FixedPrecision(score.r2, 3)]


def _describe_validation(settings: ModelSettings) -> str:
    metric = "RMSE" if settings.published else "MAE"
    if settings.split == "random":
        return (
            f"Models are chosen by Validation, the {metric} over {settings.folds} random folds. "
            "The test scores are on random rows that played no part in the choice."
        )
    if not settings.published:
        metric = "average of MAE and detrended MAE"
    return (
        f"Models are chosen by Validation: the {metric} on {settings.folds} earlier periods, "
        "each left out in turn. The test scores are on the latest rows, which played no part in "
        "the choice. Detrended MAE is what remains once slow drift is removed."
    )
