"""Messages that interpret the models' scores."""

from workbench.core.text import format_list, format_number
from workbench.models.diagnostics import diagnose_output
from workbench.models.output_model import OutputModel
from workbench.models.settings import MODEL_NAMES
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.views.models.model_view import ModelView, format_state_name


def describe_accuracy(snapshot: Snapshot) -> str:
    """State each target's test MAE in `snapshot`, and whether drift dominates it."""
    models, tags, settings = snapshot[MODELS], snapshot.recipe.tags, snapshot.recipe.models
    errors, drifting = [], []
    for name in tags.targets or models.outputs:
        diagnosis = diagnose_output(models, name, settings)
        errors.append(f"{format_number(diagnosis.mae, tags[name].unit, 3)} for {name}")
        if diagnosis.is_drift_dominated:
            drifting.append(name)
    split_name = "the latest" if settings.split == "later" else "a random"
    text = (
        f"On {split_name} {settings.test_share:g} % of the rows, which the models had not seen, "
        f"the mean absolute error is {format_list(errors, max_count=4)}."
    )
    if drifting:
        text += (
            f" Much of the error in {format_list(drifting)} is slow drift that no input explains: "
            "follow drift when you predict."
        )
    return text


def describe_warnings(snapshot: Snapshot) -> str:
    """Return the warnings about the models in `snapshot`, or an empty string."""
    settings, tags, sentences = snapshot.recipe.models, snapshot.recipe.tags, []
    if settings.split == "random":
        sentences.append(
            "Scores on random rows are optimistic, because each row's neighbours in time were "
            "trained on. Expect larger errors in the weeks to come."
        )
    if settings.states:
        states = format_list(format_state_name(snapshot, state) for state in settings.states)
        sentences.append(f"The models are valid only in {states}.")
    models = snapshot[MODELS]
    if weak := [
        name for name in tags.targets if diagnose_output(models, name, settings).has_weak_inputs
    ]:
        added = "set-points" if tags.conditions and tags.adjustables else "inputs"
        sentences.append(
            f"Knowing the {added} hardly improves the prediction of {format_list(weak)}. "
            "A tag that drives it may be missing, or may not have moved."
        )
    return " ".join(sentences)


def describe_selection(view: ModelView) -> str:
    """Say which model of `view` predicts, and with what preprocessing."""
    model = view.model
    if model.is_constant:
        return f"{view.title} never changes, so it is predicted to stay as it is."
    options = [
        option
        for option, used in (
            ("on a log scale", model.target_transform.asinh_scale),
            ("with spikes down-weighted", model.discounts_spikes),
            ("with slow drift down-weighted", model.discounts_drift),
        )
        if used
    ]
    preprocessing = f", fitted {format_list(options)}" if options else ""
    return f"Predictions use {format_model_name(model)}{preprocessing}."


def format_model_name(model: OutputModel) -> str:
    """Name the selected kind of `model`, or each member of its blend with its weight."""
    if len(model.blend_weights) == 1:
        return MODEL_NAMES[model.selected_score.kind]
    members = sorted(model.blend_weights.items(), key=lambda member: -member[1])
    return " + ".join(f"{100 * weight:.0f} % {MODEL_NAMES[kind]}" for kind, weight in members)
