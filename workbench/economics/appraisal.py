"""Values a gain as far as the entered prices allow, fast enough to repeat on every edit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.economics.annual import AnnualSavings, compute_annual_savings
from workbench.economics.finance import Returns, compute_cash_flows, compute_returns
from workbench.economics.fuel import (
    FuelMetric,
    NoFuelMetricError,
    compute_fuel_fraction,
    convert_typed_saving,
    find_fuel_metric,
    get_metric_change,
)
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings
from workbench.economics.side_savings import SideSaving, compute_side_savings

#: Why a saving is not proven: its interval contains zero, or it has none.
UnprovenReason = Literal["spans zero", "no interval"]
#: The strongest evidence about a whole year first.
_SOURCE_PRIORITY = ("typed", "trial", "burners", "curves", "optimise", "scenario")


@dataclass(frozen=True)
class Appraisal:
    """A gain with its fuel saving, annual figures and investment returns."""

    gain: Gain
    settings: EconomicsSettings
    metric: FuelMetric | None = None
    change: OutputChange | None = None
    #: The fraction of fuel saved while the advice is followed: expected, low and high.
    fuel_fraction: Array | None = None
    #: Its money is the total: `fuel_money`, and that of each priced side saving.
    annual: AnnualSavings = field(default_factory=AnnualSavings)
    fuel_money: Array | None = None
    side_savings: tuple[SideSaving, ...] = ()
    #: Why there are no figures at all, and the remedy.
    error_message: str = ""

    @property
    def saving(self) -> Array | None:
        """The most complete figure known, of money, fuel or a side saving: expected, low, high."""
        amounts = (saving.amount for saving in self.side_savings)
        figures = [self.annual.money, self.fuel_fraction, *amounts]
        if self.fuel_fraction is not None and not self.priced_side_savings:
            return self.fuel_fraction
        return next((figure for figure in figures if figure is not None), None)

    @property
    def priced_side_savings(self) -> list[SideSaving]:
        """The side savings that have a figure in money."""
        return [saving for saving in self.side_savings if saving.money is not None]

    @property
    def has_annual_figures(self) -> bool:
        """Whether any amount or money is known for a year."""
        amounts = (saving.amount for saving in self.side_savings)
        return any(each is not None for each in (self.annual.amount, self.annual.money, *amounts))

    @property
    def is_significant(self) -> bool:
        """Whether the saving's interval excludes zero."""
        return self.saving is not None and bool(self.saving[1] * self.saving[2] > 0)

    @property
    def has_interval(self) -> bool:
        """Whether the saving has low and high values."""
        return self.saving is not None and not np.isnan(self.saving[1])

    @property
    def unproven_reason(self) -> UnprovenReason | None:
        """Why the saving is not proven, if it is not. A typed saving needs no interval."""
        if self.saving is None:
            return None
        if self.saving[1] < 0 < self.saving[2]:
            return "spans zero"
        return None if self.has_interval or self.gain.source == "typed" else "no interval"

    @property
    def is_valued_as_power(self) -> bool:
        """Whether the gain is valued as extra power. A saving typed in money never is."""
        return self.settings.valued_as == "power" and self.fuel_fraction is not None

    @property
    def percent_gain(self) -> Array | None:
        """The fuel saved, or the extra power from the same fuel, in per cent."""
        if (fraction := self.fuel_fraction) is None:
            return None
        return 100 * (fraction / (1 - fraction) if self.is_valued_as_power else fraction)

    @property
    def missing_settings(self) -> list[str]:
        """The names of the settings that the missing figures need."""
        unset = [
            name for name in ("investment", "tax_rate") if getattr(self.settings, name) is None
        ]
        return [*self.annual.missing_settings, *unset]

    @cached_property
    def before_tax(self) -> tuple[Returns, ...]:
        """Expected, then low and high if there is an interval."""
        return self._compute_returns(taxed=False)

    @cached_property
    def after_tax(self) -> tuple[Returns, ...]:
        """Like `before_tax`, but empty without a tax rate."""
        return () if self.settings.tax_rate is None else self._compute_returns(taxed=True)

    def _compute_returns(self, taxed: bool) -> tuple[Returns, ...]:
        money, settings = self.annual.money, self.settings
        if money is None or settings.investment is None:
            return ()
        return tuple(
            compute_returns(
                compute_cash_flows(saving, settings, taxed), settings.discount_rate / 100
            )
            for saving in money[np.isfinite(money)]
        )


def appraise_gain(
    gain: Gain, tags: Tags, settings: EconomicsSettings, hours_per_year: float
) -> Appraisal:
    """Value `gain` at the prices in `settings`. A failure is returned in `error_message`."""
    if gain.refusal:
        return Appraisal(gain, settings, error_message=gain.refusal)
    side_savings = compute_side_savings(gain, tags, settings, hours_per_year)
    side_money = [saving.money for saving in side_savings if saving.money is not None]
    try:
        if gain.source == "typed":
            metric, change = convert_typed_saving(settings)
            if settings.saving_in == "money":
                money = -np.array([change.change, change.high, change.low])
                return Appraisal(
                    gain, settings, annual=AnnualSavings(money=money * settings.realised / 100)
                )
        elif gain.source == "burners":
            ((name, change),) = gain.changes.items()
            metric = FuelMetric(name, "heat rate", gain.rate_unit)
            if settings.power is None:
                settings = settings.model_copy(update={"power": gain.power})
        else:
            metric = find_fuel_metric(tags, settings)
            change = get_metric_change(gain, metric, tags)
        fuel_fraction = compute_fuel_fraction(change, metric.measure)
    except WorkbenchError as error:
        has_amount = any(saving.amount is not None for saving in side_savings)
        if isinstance(error, NoFuelMetricError) and has_amount:
            annual = AnnualSavings(money=np.sum(side_money, 0) if side_money else None)
            return Appraisal(gain, settings, annual=annual, side_savings=side_savings)
        return Appraisal(gain, settings, error_message=str(error))
    annual = compute_annual_savings(fuel_fraction, metric, change.level, settings, hours_per_year)
    # With no price for fuel there is no total, which could hide a cost in fuel behind the rest.
    if (fuel_money := annual.money) is not None:
        annual = replace(annual, money=np.sum([fuel_money, *side_money], 0))
    return Appraisal(
        gain, settings, metric, change, fuel_fraction, annual, fuel_money, side_savings
    )


def rank_appraisals(appraisals: Sequence[Appraisal]) -> list[Appraisal]:
    """Sort `appraisals` by strength of evidence, not by size, with zero gains and failures last."""

    def get_rank(appraisal: Appraisal) -> tuple[bool, bool, bool, int]:
        source, is_zero = appraisal.gain.source, appraisal.saving is None or not appraisal.saving[0]
        is_inconclusive = source == "trial" and not appraisal.is_significant
        return (
            bool(appraisal.error_message),
            source == "scenario",
            is_zero or is_inconclusive,
            _SOURCE_PRIORITY.index(source),
        )

    return sorted(appraisals, key=get_rank)


def select_headline_appraisals(
    ranked: Sequence[Appraisal], is_advice_actionable: bool
) -> list[Appraisal]:
    """Return the first of `ranked`, then the Optimise advice's appraisal if that is another.

    Unless `is_advice_actionable`, the advice is omitted: its moves are not to be made.
    """
    primary, *others = ranked
    advice = [other for other in others if other.gain.source == "optimise"]
    selected = [primary, *(appraisal for appraisal in advice if not appraisal.error_message)]
    if is_advice_actionable:
        return selected
    return [appraisal for appraisal in selected if appraisal.gain.source != "optimise"]
