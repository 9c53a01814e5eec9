"""The papers' recipe: a trained prediction model, optimised anywhere within the user's limits."""

from dataclasses import replace

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects import Prediction
from workbench.models.trained import Models
from workbench.optimise.constraints import build_feasible_region
from workbench.optimise.problem import OptimisationProblem
from workbench.optimise.settings import OptimiseSettings


def build_trained_problem(
    problem: OptimisationProblem, models: Models, tags: Tags, settings: OptimiseSettings
) -> OptimisationProblem:
    """Return `problem` on `models`, with no uncertainty and no restriction to the history."""
    predict = models.make_predictor(settings.model, problem.effects.outputs)

    def predict_without_uncertainty(present: Array, cases: Array) -> Prediction:
        before, after = (
            predict(inputs.reshape(-1, inputs.shape[-1])).reshape(*inputs.shape[:-1], -1)
            for inputs in (present, cases)
        )
        return Prediction(after, after - before, 0 * after, after, after)

    region = build_feasible_region(
        problem.inputs, problem.effects, tags, settings.keep_total, restrict_to_history=False
    )
    return replace(
        problem, model=predict_without_uncertainty, region=region, near_lower=None, near_upper=None
    )
