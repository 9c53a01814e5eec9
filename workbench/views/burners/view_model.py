"""The view model that the burner tables, charts and messages share."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from workbench.burners.guidance import BurnerAdvice
from workbench.burners.samples import compute_limits
from workbench.burners.settings import BurnerSettings
from workbench.burners.training import BurnerModels
from workbench.burners.wall import BurnerWall, PatternLimits
from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_number
from workbench.data.timeline import has_timestamps
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNER_MODELS
from workbench.views.charts import Axis


@dataclass(frozen=True)
class BurnerView:
    """A snapshot's burner models and settings."""

    snapshot: Snapshot
    models: BurnerModels
    settings: BurnerSettings

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> BurnerView:
        """Return the view of `snapshot`, which must hold the burner models."""
        return cls(snapshot, snapshot[BURNER_MODELS], snapshot.recipe.burners)

    @cached_property
    def wall(self) -> BurnerWall:
        return BurnerWall(self.settings.boiler)

    @property
    def unit(self) -> str:
        return self.settings.boiler.rate_unit

    @property
    def has_timestamps(self) -> bool:
        return has_timestamps(self.snapshot.data.values.index)

    def format_heat_rate(self, value: float) -> str:
        """Format the heat rate `value` with its unit."""
        return format_number(FixedPrecision(value, 1), self.unit)

    def get_limits(self, advice: BurnerAdvice, index: int) -> PatternLimits:
        """Return the constraints at sample `index` of `advice`."""
        return compute_limits(
            advice.samples.readings[[index]], self.models.validity, self.settings
        )[0]


def build_time_axis(minutes: Array, has_timestamps: bool) -> tuple[Axis, Array]:
    """Return the X axis for `minutes`, and their coordinates on it."""
    return (
        (Axis("Time", is_time=True), minutes * 60) if has_timestamps else (Axis("Row"), minutes + 1)
    )


def get_sample_time(advice: BurnerAdvice, index: int) -> datetime | str:
    """Return the timestamp, or else the row label, of sample `index` of `advice`."""
    minutes = float(advice.samples.minutes[index])
    if advice.samples.has_timestamps:
        return datetime(1970, 1, 1) + timedelta(seconds=round(60 * minutes))
    return f"Row {minutes + 1:,.0f}"
