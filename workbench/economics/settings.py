"""The settings of the Economics step: which gain to value, and the user's prices."""

from typing import Any, Literal

from workbench.core.settings import Settings, setting

Source = Literal["optimise", "curves", "scenario", "trial", "burners", "typed"]
Measure = Literal["efficiency", "heat rate", "fuel flow"]
Basis = Literal["HHV", "LHV"]

SOURCE_LABELS = {
    "optimise": "Optimise advice",
    "curves": "Set-point curves",
    "scenario": "What-if scenario",
    "trial": "Trial",
    "burners": "Burner guidance",
    "typed": "Typed saving",
}
#: Above any plant's figures in any currency.
MAX_AMOUNT = 10**15


def _declare_amount(label: str, help: str, **options: Any) -> Any:
    """Declare a non-negative amount with no default."""
    return setting(None, label, help, **{"ge": 0, "le": MAX_AMOUNT} | options)


class EconomicsSettings(Settings):
    source: Source | None = setting(
        None,
        "Gain to value",
        "Automatic lists every recommendation in the study, and appraises the first of: a typed "
        "saving, a proven trial, burner guidance, the set-point curves, the Optimise advice.",
        blank="automatic",
        choices=SOURCE_LABELS,
    )
    scenario: str | None = setting(
        None, "Scenario", "The saved what-if scenario to value.", in_form=False
    )
    saving: float | None = _declare_amount(
        "Saving", "A saving of your own. A loss is negative.", ge=-MAX_AMOUNT
    )
    saving_in: Literal["per cent", "points", "heat rate", "money"] = setting(
        "per cent",
        "Saving is in",
        "A rise from 80 % to 81 % efficiency is 1 point, and 1.23 per cent of the fuel.",
        choices={
            "per cent": "Per cent of fuel",
            "points": "Efficiency points",
            "heat rate": "Heat rate units",
            "money": "Money a year",
        },
    )
    saving_from: float | None = _declare_amount(
        "Starting from",
        "The present efficiency in per cent, or the present heat rate, on the same heating value "
        "as the saving.",
    )
    saving_margin: float | None = _declare_amount(
        "Uncertainty (±)", "The half-width of the typed saving's interval, in the same units."
    )
    fuel_tag: str | None = setting(
        None,
        "Fuel measured by",
        "The efficiency, heat rate or total fuel flow that shows how much fuel is used. Left "
        "empty, it is found by its name and unit.",
        blank="automatic",
        tags=("target", "response"),
    )
    fuel_tag_is: Measure | None = setting(
        None,
        "That tag is",
        "Fuel use falls as an efficiency rises, and rises with a heat rate or a flow.",
        blank="automatic",
    )
    valued_as: Literal["fuel", "power"] = setting(
        "fuel",
        "Valued as",
        "Less fuel for the same output or, where the fuel is a by-product that is burnt anyway, "
        "more power from the same fuel.",
        choices={"fuel": "Fuel saved", "power": "Extra power"},
    )
    currency: str = setting("", "Currency", "Shown beside every sum of money.", max_length=12)
    fuel_unit: str = setting(
        "t",
        "Fuel unit",
        "What the fuel is counted and priced in, such as t, Nm³, GJ, MWh or MMBtu.",
        min_length=1,
        max_length=20,
    )
    fuel_use: float | None = _declare_amount(
        "Fuel use an hour",
        "The mean over the running hours, in the fuel unit. Left empty, it comes from a fuel flow "
        "in that unit, or from a heat rate and the mean output if the unit is one of heat.",
    )
    fuel_price: float | None = _declare_amount("Fuel price", "For one fuel unit.")
    fuel_co2: float | None = _declare_amount(
        "Fuel CO₂", "Tonnes given off by one fuel unit.", unit="t"
    )
    power: float | None = _declare_amount(
        "Mean output",
        "Electrical, over the running hours. Burner guidance brings its own.",
        unit="MW",
        le=100_000,
    )
    power_price: float | None = _declare_amount(
        "Price of a MWh", "What extra power earns or saves."
    )
    power_co2: float | None = _declare_amount(
        "CO₂ of a MWh", "Tonnes given off by the power that is displaced.", unit="t", le=10
    )
    nox_rate: float | None = _declare_amount(
        "NOx an hour",
        "The present mean over the running hours, as NO₂. It turns a NOx tag of any unit into "
        "tonnes. A tag that is a mass flow needs none.",
        unit="kg/h",
    )
    flue_gas_flow: float | None = _declare_amount(
        "Flue gas flow",
        "Instead of the NOx an hour, for a tag in mg/Nm³ or ppm: the mean over the running hours, "
        "on that tag's basis, such as dry at 6 % O₂.",
        unit="Nm³/h",
    )
    nox_price: float | None = _declare_amount(
        "Price of NOx", "The allowance, tax or fee for a tonne emitted."
    )
    reagent_price: float | None = _declare_amount(
        "Reagent price", "For one reagent unit of ammonia or urea, as it is bought."
    )
    reagent_per_nox: float | None = _declare_amount(
        "Reagent per tonne of NOx",
        "In reagent units, where the NOx tag is upstream of an SCR or SNCR that holds the stack's "
        "NOx steady. The gain then saves reagent, and the price of NOx is not applied.",
    )
    fan_price: float | None = _declare_amount(
        "Price of fan power",
        "For a MWh. Leave it empty if the fuel is measured by a net heat rate or a net efficiency, "
        "which already counts the fans.",
    )
    investment: float | None = _declare_amount(
        "Investment", "Spent once, at the start. It may be 0."
    )
    years: int = setting(10, "Life", "How long the gain lasts.", unit="years", ge=1, le=60)
    discount_rate: float = setting(
        8.0, "Discount rate", "A year, before and after tax alike.", unit="%", ge=0, le=100
    )
    tax_rate: float | None = _declare_amount(
        "Tax rate", "On profit. Left empty, there are no figures after tax.", unit="%", le=99
    )
    realised: float = setting(
        100.0,
        "Share realised",
        "The share of the running hours in which the advice is followed.",
        unit="%",
        gt=0,
        le=100,
        expert=True,
    )
    co2_price: float | None = _declare_amount(
        "Price of CO₂", "For a tonne. It is added to the money saved.", expert=True
    )
    nox_tag: str | None = setting(
        None,
        "NOx measured by",
        "Left empty, it is the first target, or else response, whose quantity is nitrogen oxides.",
        blank="automatic",
        tags=("target", "response"),
        expert=True,
    )
    reagent_unit: str = setting(
        "t",
        "Reagent unit",
        "What the reagent is counted and priced in, such as t, kg, m³ or gal.",
        min_length=1,
        max_length=20,
        expert=True,
    )
    reagent_tags: tuple[str, ...] = setting(
        (),
        "Reagent measured by",
        "Flows that add up to the reagent used.",
        blank="every reagent flow",
        tags=("target", "response", "adjustable"),
        expert=True,
    )
    fan_tags: tuple[str, ...] = setting(
        (),
        "Fan power measured by",
        "Powers that add up to that of the fans.",
        blank="every power",
        tags=("target", "response"),
        expert=True,
    )
    running_cost: float = setting(
        0.0, "Running cost", "A year's upkeep of the change.", ge=0, le=MAX_AMOUNT, expert=True
    )
    price_rise: float = setting(
        0.0,
        "Price rise",
        "How much the money saved grows each year after the first.",
        unit="%",
        ge=-50,
        le=100,
        expert=True,
    )
    depreciation_years: int | None = setting(
        None,
        "Depreciation",
        "The investment is written off against tax in equal parts over these years.",
        unit="years",
        blank="the life",
        ge=1,
        le=100,
        expert=True,
    )
    use_basis: Basis | None = setting(
        None,
        "Fuel use is on",
        "Where the fuel unit is one of heat: the heating value that the fuel use is counted on.",
        blank="as the tag",
        expert=True,
    )
    price_basis: Basis | None = setting(
        None,
        "Fuel price is on",
        "Where the fuel unit is one of heat: the heating value that its price and CO₂ are quoted "
        "on. Gas is often sold on the higher.",
        blank="as the fuel use",
        expert=True,
    )
    hhv_over_lhv: float | None = _declare_amount(
        "HHV over LHV",
        "Needed where those two differ. It is about 1.11 for natural gas.",
        ge=1,
        le=3,
        expert=True,
    )

    @property
    def effective_source(self) -> Source | None:
        """The source, where it is named or follows from what else is filled in."""
        implied: Source | None = "scenario" if self.scenario else None
        return self.source or ("typed" if self.saving is not None else implied)

    def drop_prices(self) -> EconomicsSettings:
        """Return a copy without the prices, so that editing one leaves the result current."""
        kept = {"scenario", "fuel_tag", "nox_tag", "reagent_tags", "fan_tags"}
        return EconomicsSettings(source=self.effective_source, **self.model_dump(include=kept))
