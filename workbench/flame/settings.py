"""Settings for the flame video, its texture features and the sensor's training."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NaiveDatetime, model_validator

from workbench.core.settings import Settings, setting
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES

#: The minimum width and height of a frame or region.
MIN_REGION_PIXELS = 8
Pixel = Annotated[int, Field(ge=0, le=20_000)]
Response = Annotated[float, Field(ge=-255, le=255)]
USED_ROLES = (*OUTPUT_ROLES, *INPUT_ROLES)


class Clip(Settings):
    """One recording, with any timing that overrides its own."""

    file: Path = setting(
        ..., "File", "A video, or a folder of pictures, relative to the study file.", in_form=False
    )
    start: NaiveDatetime | None = setting(
        None,
        "Start",
        "The time of the first frame on the plant data's clock, such as 2026-01-05 08:00:00. "
        "Otherwise it is taken from the file's name, or the clip follows the one before.",
        blank="from the name",
    )
    frame_rate: float | None = setting(
        None,
        "Frame rate",
        "Frames for each second of real time, where the file's own timing is wrong or absent.",
        unit="1/s",
        blank="from the file",
        ge=0.001,
        le=10_000,
    )

    @model_validator(mode="before")
    @classmethod
    def _parse_bare_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | Path) else value

    def __str__(self) -> str:
        start = f" from {self.start:%Y-%m-%d %H:%M:%S}" if self.start else ""
        rate = f" at {self.frame_rate:g} frames/s" if self.frame_rate else ""
        return self.file.name + start + rate


class Texture(Settings):
    """Every setting that affects the extracted features."""

    region: tuple[Pixel, ...] | None = setting(
        None,
        "Region",
        "The part of the picture to use: left, top, width and height. Leave out any clock or "
        "caption. You can also drag the box in the player.",
        unit="pixels",
        blank="whole picture",
    )
    window: float = setting(
        10.0,
        "Averaging window",
        "The length of video averaged around each plant sample, with Gaussian weights.",
        unit="s",
        expert=True,
        ge=0.1,
        le=3600,
    )
    levels: int = setting(
        32, "Grey levels", "The size of each co-occurrence matrix.", expert=True, ge=4, le=256
    )
    response_scale: tuple[Response, ...] = setting(
        (-12.0, 28.0),
        "Response scale",
        "The filter responses, in steps of an 8-bit picture, at the bottom and top of the grey "
        "levels. It is the same for every frame. Widen it if the responses look clipped.",
        expert=True,
    )

    @model_validator(mode="after")
    def _validate_lengths(self) -> Self:
        if self.region is not None and (
            len(self.region) != 4 or min(self.region[2:]) < MIN_REGION_PIXELS
        ):
            raise ValueError(
                "region needs four numbers: left, top, width and height, with a width and height "
                f"of at least {MIN_REGION_PIXELS} pixels. It is {list(self.region)}."
            )
        if len(self.response_scale) != 2 or self.response_scale[1] - self.response_scale[0] < 1:
            raise ValueError(
                "response_scale needs a low and a high value, at least 1 apart. It is "
                f"{list(self.response_scale)}."
            )
        return self

    @property
    def texture(self) -> Texture:
        """Only the texture settings, so that other edits do not invalidate the features."""
        return Texture(**{name: getattr(self, name) for name in Texture.model_fields})


class FlameSettings(Texture):
    """The `[flame]` table of a study file."""

    clips: tuple[Clip, ...] = setting(
        (), "Clips", "The recordings of one camera.", in_form=False, max_length=5000
    )
    simulate: Literal["flame-camera"] | None = setting(
        None, "Simulated camera", "A sample video to generate in place of clips.", in_form=False
    )
    targets: tuple[str, ...] = setting(
        (),
        "Tags to predict",
        "What the sensor learns. With none ticked, every target and response.",
        blank="every target and response",
        tags=USED_ROLES,
    )
    lags: dict[str, Annotated[float, Field(ge=0, le=1440)]] = setting(
        {},
        "Analyser lags",
        "Minutes from the flame to the reading, by tag. Each overrides the lag from "
        "Clean. Where neither has one, it is found from the video.",
        unit="min",
        tags=USED_ROLES,
        in_form=False,
    )
    components_as_tags: int = setting(
        0,
        "Components as tags",
        "This many flame components join the plant table, as Flame PC1, Flame PC2 and so on. "
        "Give them roles under Data to use them in States and Models.",
        ge=0,
        le=20,
    )
    variance: float = setting(
        99.9,
        "Variance kept",
        "The sensor reads as many principal components as hold this share of the variance.",
        unit="%",
        expert=True,
        ge=50,
        le=100,
    )
    memory: int = setting(
        8, "Memory", "How many samples the network sees.", unit="samples", expert=True, ge=1, le=120
    )
    hidden_units: int = setting(
        16, "Hidden units", "The size of the GRU's state.", expert=True, ge=2, le=256
    )
    dropout: float = setting(
        0.2, "Dropout", "The fraction of units dropped in training.", expert=True, ge=0, le=0.9
    )
    learning_rate: float = setting(
        0.01, "Learning rate", "The size of Adam's first steps.", expert=True, ge=1e-5, le=0.5
    )
    epochs: int = setting(
        300,
        "Maximum epochs",
        "Training stops sooner when the validation loss no longer falls.",
        expert=True,
        ge=1,
        le=20_000,
    )

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if self.clips and self.simulate:
            raise ValueError("there are both clips and simulate. Remove one.")
        return self

    @property
    def has_video(self) -> bool:
        return bool(self.clips or self.simulate)

    @property
    def tag_names(self) -> list[str]:
        """The tags that the flame adds to the plant table."""
        return make_component_names(self.components_as_tags if self.has_video else 0)

    def relocate_paths(self, relocate: Callable[[Path], Path]) -> Self:
        """Return these settings with `relocate` applied to each clip's path."""
        return self.changed(clips=[clip.changed(file=relocate(clip.file)) for clip in self.clips])


def make_component_names(count: int) -> list[str]:
    """Return the tag names of the first `count` flame components."""
    return [f"Flame PC{index + 1}" for index in range(count)]
