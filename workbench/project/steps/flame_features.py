"""The steps that need only the video and the imported data, so that cleaning can depend on them."""

from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.flame.clip_timing import resolve_clips
from workbench.flame.components import add_component_tags
from workbench.flame.extraction import extract_features
from workbench.flame.features import FlameFeatures
from workbench.flame.settings import Clip, Texture
from workbench.project.recipe import Recipe
from workbench.project.snapshot import CHECKPOINTS, DATA, Step


def _extract_features(
    data: PlantData,
    clips: tuple[Clip, ...],
    simulate: str | None,
    texture: Texture,
    checkpoints: dict[str, FlameFeatures],
    progress: Progress,
) -> FlameFeatures:
    name, simulation_fraction = FLAME_FEATURES.name, 0.3 if simulate else 0
    return extract_features(
        data,
        resolve_clips(clips, simulate, progress.subprogress(0, simulation_fraction)),
        texture,
        checkpoints.get(name),
        lambda features: checkpoints.update({name: features}),
        progress.subprogress(simulation_fraction, 1),
    )


def has_flame_tags(recipe: Recipe) -> bool:
    """Whether flame components are among the plant's tags."""
    return bool(recipe.flame.tag_names)


FLAME_FEATURES = Step(
    "flame-features",
    "Measuring the flame's texture",
    FlameFeatures,
    _extract_features,
    lambda recipe: {
        "data": DATA,
        "clips": recipe.flame.clips,
        "simulate": recipe.flame.simulate,
        "texture": recipe.flame.texture,
        "checkpoints": CHECKPOINTS,
    },
    is_enabled=lambda recipe: recipe.flame.has_video,
    progress_weight=20,
)

FLAME_TAGS = Step(
    "flame-tags",
    "Adding the flame's components to the tags",
    PlantData,
    add_component_tags,
    lambda recipe: {
        "data": DATA,
        "features": FLAME_FEATURES,
        "count": recipe.flame.components_as_tags,
    },
    is_enabled=has_flame_tags,
    progress_weight=0.2,
    version=2,
)
