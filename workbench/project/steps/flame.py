"""The flame soft sensor's steps."""

from workbench.flame.sensor import FlameSensor
from workbench.flame.training import train_sensor
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Step
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.flame_features import FLAME_FEATURES, FLAME_TAGS

__all__ = ["FLAME", "FLAME_FEATURES", "FLAME_TAGS", "list_sensor_targets"]


def list_sensor_targets(recipe: Recipe) -> list[str]:
    """Return the tags that the sensor predicts, which exclude the flame's own components."""
    names = dict.fromkeys(recipe.flame.targets or recipe.tags.outputs)
    return [name for name in names if name not in recipe.flame.tag_names]


FLAME = Step(
    "flame",
    "Training the flame sensor",
    FlameSensor,
    train_sensor,
    lambda recipe: {
        "cleaned": CLEAN,
        "features": FLAME_FEATURES,
        "names": list_sensor_targets(recipe),
        "settings": recipe.flame,
        "seed": recipe.seed,
    },
    is_enabled=lambda recipe: recipe.flame.has_video and bool(list_sensor_targets(recipe)),
    progress_weight=6,
    section="flame",
    version=2,
)
