"""Cash flows, NPV, IRR and payback. Flow 0 is today's; the others fall at the ends of years."""

from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array
from workbench.economics.settings import EconomicsSettings


@dataclass(frozen=True)
class Returns:
    flows: Array
    #: Each flow at today's value.
    discounted: Array
    npv: float
    #: A fraction per year; NaN where there is no unique rate.
    irr: float
    #: In years; infinite if not within the life.
    payback: float
    discounted_payback: float


def compute_cash_flows(annual_saving: float, settings: EconomicsSettings, taxed: bool) -> Array:
    """Return the investment, then each year's net flow from `annual_saving`.

    If `taxed`, depreciation is straight-line, and a loss lowers the tax on other profit.
    """
    investment, years = settings.investment or 0.0, np.arange(settings.years)
    flows = annual_saving * (1 + settings.price_rise / 100) ** years - settings.running_cost
    if taxed:
        depreciation_years = settings.depreciation_years or settings.years
        depreciation = (years < depreciation_years) * investment / depreciation_years
        depreciation[-1] += (
            investment - depreciation.sum()
        )  # The remaining book value is written off in the last year.
        flows -= (flows - depreciation) * (settings.tax_rate or 0) / 100
    return np.append(-investment, flows)


def compute_returns(flows: Array, discount_rate: float) -> Returns:
    """Return the NPV, IRR and paybacks of `flows`, at `discount_rate` (a fraction per year)."""
    discounted = flows / (1 + discount_rate) ** np.arange(len(flows))
    return Returns(
        flows,
        discounted,
        discounted.sum(),
        compute_irr(flows),
        compute_payback(flows),
        compute_payback(discounted),
    )


def compute_irr(flows: Array) -> float:
    """Return the internal rate of return of `flows` as a fraction, or NaN if it is not unique."""
    if not flows[0] < 0:
        return np.nan
    # In log(1 + rate), from -99.99 % to over a million per cent; each pass narrows the bracket.
    low, high = -9.3, 9.3
    for points in (2001, *[65] * 7):
        grid = np.linspace(low, high, points)
        npv_is_positive = np.exp(-np.outer(grid, np.arange(len(flows)))) @ flows > 0
        crossings = np.flatnonzero(npv_is_positive[1:] != npv_is_positive[:-1])
        if points > 65 and len(crossings) != 1:
            return np.inf if npv_is_positive.all() else np.nan
        if len(crossings):
            low, high = grid[crossings[0] : crossings[0] + 2]
    return float(np.expm1((low + high) / 2))


def compute_payback(flows: Array) -> float:
    """Return the years until cumulative `flows` stay non-negative, by linear interpolation."""
    cumulative = flows.cumsum()
    if cumulative[-1] < 0 or not (flows > 0).any():
        return np.inf
    negative_years = np.flatnonzero(cumulative < 0)
    return (
        float(negative_years[-1] - cumulative[negative_years[-1]] / flows[negative_years[-1] + 1])
        if len(negative_years)
        else 0.0
    )
