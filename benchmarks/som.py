"""The self-organising map's error against MiniSom's, and the states against simulated truth."""

import numpy as np
from minisom import MiniSom

from workbench.data.cleaning import CleanedData
from workbench.plants import cfb_boiler, coal_boiler
from workbench.plants.history import simulate_ar1
from workbench.project.steps.states import STATE_DETAILS
from workbench.states import SOM
from workbench.states.details import analyse_states
from workbench.states.detection import find_states
from workbench.study import Study, samples

SHAPE, EPOCHS, TAG_COUNT, SEED_COUNT = (24, 16), 10, 38, 20


def standardise_columns(values):
    return (values - values.mean(0)) / values.std(0)


def make_latent_data(row_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(row_count, 4)) @ rng.normal(size=(4, TAG_COUNT))
    return standardise_columns(values + rng.normal(0, 0.5, values.shape))


def train_minisom(values, sigma, epochs=EPOCHS):
    peer = MiniSom(*SHAPE, TAG_COUNT, sigma=sigma, random_seed=0)
    peer.pca_weights_init(values)
    peer.train(values, epochs, random_order=True, use_epochs=True)
    return peer


def compare_with_minisom(name, values):
    # MiniSom's radius shrinks to a third: from the published 6, and from its own default of 1.
    for sigma, model in ((6, SOM(SHAPE, EPOCHS)), (1, SOM(SHAPE, EPOCHS, final_radius=0.1))):
        print(
            f"{name}, final radius {model.final_radius} against sigma {sigma}: quantisation error "
            f"{model.fit(values).quantisation_error(values):.2f} against "
            f"{train_minisom(values, sigma).quantization_error(values):.2f}"
        )


def evaluate_best_operation():
    """Apply the best neurons' differences to the plant; count false positives under drift."""
    recipe = Study.open(samples()["cfb-boiler"]).recipe
    tags, goals = recipe.tags, STATE_DETAILS.get_arguments(recipe)["goals"]
    gains, false_positives = [], []
    for seed in range(1, SEED_COUNT + 1):
        plant = cfb_boiler.simulate_history(seed=seed)
        values = plant.measured.mask(plant.faults)
        states = find_states(CleanedData(values=values), tags, recipe.states, seed)

        def find_operations(values, states=states, seed=seed):
            return analyse_states(
                CleanedData(values=values), states, tags, goals, recipe.states, seed
            ).best_operations

        for best in find_operations(values):
            baseline = plant.true[states.get_row_mask(best.state)]
            moves = best.comparison["difference"][tags.adjustables].reindex(
                baseline.columns, fill_value=0
            )
            true_change = (
                cfb_boiler.compute_response(baseline + moves)
                - cfb_boiler.compute_response(baseline)
            )[best.tag].mean()
            gains.append(
                (
                    best.is_significant,
                    true_change / best.held_out_difference,
                    true_change / best.comparison["difference"][best.tag],
                )
            )
        rng = np.random.default_rng(seed)
        drifting = values.assign(**{tag: simulate_ar1(rng, len(values), 200) for tag in goals})
        false_positives += [best.is_significant for best in find_operations(drifting)]
    significance, held_out_ratios, observed_ratios = np.transpose(gains)
    is_significant = significance == 1
    print(
        f"Best known operation: {is_significant.sum()} of {len(is_significant)} are significant, "
        f"and {np.mean(held_out_ratios[is_significant] > 0):.0%} of those are true gains. "
        f"The true gain's median is {np.median(held_out_ratios[is_significant]):.2f} of the "
        f"cross-validated gain and {np.median(observed_ratios[is_significant]):.2f} of the "
        f"observed. Where outputs only drift, {np.mean(false_positives):.0%} are significant."
    )


if __name__ == "__main__":
    compare_with_minisom("Four latent factors", make_latent_data(10_000))
    coal = coal_boiler.simulate_history(10_000).measured.to_numpy()[:, :TAG_COUNT]
    compare_with_minisom("Coal boiler", standardise_columns(coal))
    evaluate_best_operation()
