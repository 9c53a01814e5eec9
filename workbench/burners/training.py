"""Trains all of the burner models on a boiler's history."""

from collections.abc import Mapping

import numpy as np

from workbench.burners.block_averages import average_pattern_blocks
from workbench.burners.boiler import Boiler
from workbench.burners.forests import (
    ClusterSummary,
    ForestScore,
    PatternForest,
    fit_forests,
    select_best_blocks,
)
from workbench.burners.heat_rate import Performance, compute_performance
from workbench.burners.heat_rate_tree import HeatRateTree, fit_heat_rate_tree
from workbench.burners.pattern_effects import PatternEffects, fit_pattern_effects
from workbench.burners.readings import flag_changes
from workbench.burners.screening import ValidityLimits
from workbench.burners.settings import TrainingSettings
from workbench.burners.training_data import select_valid_rows
from workbench.burners.wall import BurnerWall
from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags


class BurnerModels(Record):
    """The fitted models, with the limits and statistics of their training data."""

    validity: ValidityLimits
    performance: Performance
    valid_row_count: int
    #: Pattern changes in the training data.
    switch_count: int
    #: Each block's start and measured heat rate. Blocks from `test_start` on are held out.
    minutes: Array
    heat_rate: Array
    test_start: float
    effects: PatternEffects
    cluster_summary: ClusterSummary
    forests: list[PatternForest]
    forest_scores: list[ForestScore]
    heat_rate_tree: HeatRateTree


@limit_blas_threads()
def train_burner_models(
    data: PlantData,
    boiler: Boiler,
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    cleaning: CleanSettings,
    settings: TrainingSettings,
    seed: int = 0,
    progress: Progress = SILENT,
) -> BurnerModels:
    """Fit the pattern effects, the forests and the CART to `data`, holding out its last blocks.

    `tags` gives each measured tag of `boiler` a role and a valid range, for `cleaning`.
    """
    if not boiler.valves or not boiler.output:
        missing = "output tag" if boiler.valves else "burner valves"
        raise WorkbenchError(
            f"The boiler has no {missing} yet. Press Describe the boiler under Burners, or fill "
            "in [burners.boiler] in the study file."
        )
    values, validity = select_valid_rows(
        data, boiler, tags, derived, cleaning, settings.z_score, progress.subprogress(0, 0.15)
    )
    wall, blocks = BurnerWall(boiler), average_pattern_blocks(values, boiler)
    training_count = round(len(blocks) * (1 - settings.later_share / 100))
    training, test = blocks[:training_count], blocks[training_count:]
    progress.update(0.17, "Fitting the pattern effects")
    effects = fit_pattern_effects(
        training, test, wall, settings.untried, progress.subprogress(0.17, 0.35)
    )
    progress.update(0.35, "Growing the pattern forests")
    is_best, cluster_summary = select_best_blocks(
        blocks, training_count, settings, seed, progress.subprogress(0.35, 0.4)
    )
    forests, scores = fit_forests(
        blocks, is_best, training_count, wall, settings, seed, progress.subprogress(0.4, 0.9)
    )
    progress.update(0.9, "Searching for CART's complexity")
    return BurnerModels(
        validity=validity,
        performance=compute_performance(values, boiler),
        valid_row_count=len(values),
        switch_count=flag_changes(training.readings.patterns).sum(),
        minutes=blocks.start_minutes,
        heat_rate=blocks.heat_rate.astype(np.float32),
        test_start=test.start_minutes[0],
        effects=effects,
        cluster_summary=cluster_summary,
        forests=forests,
        forest_scores=scores,
        heat_rate_tree=fit_heat_rate_tree(
            training, test, wall, settings.cps, seed, progress.subprogress(0.9, 1)
        ),
    )
