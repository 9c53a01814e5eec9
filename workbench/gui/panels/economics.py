"""The Economics panel."""

from PySide6.QtWidgets import QWidget

from workbench.curves.settings import CurveSettings
from workbench.economics.annual import is_heat_unit
from workbench.economics.appraisal import Appraisal
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.panels.base import Panel
from workbench.gui.plots import ChartView
from workbench.gui.tables import TableView
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.views.economics import messages, tables

ALL_SCENARIOS = "All scenarios"
#: These need a gain that changes tags, which a typed saving and burner guidance do not.
SIDE_SAVING_FIELDS = (
    *("nox_tag", "nox_rate", "flue_gas_flow", "nox_price", "fan_tags", "fan_price"),
    *("reagent_tags", "reagent_unit", "reagent_per_nox", "reagent_price"),
)


class EconomicsPanel(Panel):
    title = "Economics"
    main_button_text = "Value the gain"
    placeholder_text = (
        "What is the advice worth? Press Value the gain to see the fuel that it saves. Enter your "
        "fuel use, price and investment to see money, CO₂, NOx and payback too."
    )
    step = ECONOMICS
    settings_section = "economics"

    def build_centre(self) -> QWidget:
        self.appraisals: list[Appraisal] = []
        self.warnings_label, self.assumptions_label = (
            make_label(style="notice"),
            make_label(style="hint"),
        )
        self.value_table, self.cash_flow_table = TableView(self.session), TableView(self.session)
        self.comparison_table, self.chart = TableView(self.session), ChartView()
        self.tabs = LazyTabs()
        self.tabs.add_page("Worth", make_column((self.value_table, 1), self.assumptions_label))
        self.tabs.add_page("Year by year", self.chart, self._draw_chart)
        self.tabs.add_page("Cash flows", self.cash_flow_table, self._draw_flows)
        self.tabs.add_page("Every recommendation", self.comparison_table)
        return make_column(self.warnings_label, (self.tabs, 1))

    def build_sidebar(self) -> list[QWidget]:
        self.scenario_choice = ComboBox()
        self.scenario_choice.picked.connect(self._on_scenario_selected)
        self._scenario_row = make_row("Scenario", (self.scenario_choice, 1))
        # The study has one figure for the hours, which the curves use too.
        self.hours_form = SettingsForm(CurveSettings)
        self.hours_form.set_fields_visible(
            [name for name in self.hours_form.editors if name != "hours_per_year"], False
        )
        self.hours_form.expert_toggle.hide()
        self.hours_form.edited.connect(lambda curves: self.session.edit_study(curves=curves))
        return [self._scenario_row, self.hours_form, *super().build_sidebar()]

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.form
        settings, scenarios = snapshot.recipe.economics, snapshot.recipe.whatif.scenarios
        self.hours_form.show_settings(snapshot.recipe.curves)
        self.scenario_choice.set_options(
            list(dict.fromkeys([ALL_SCENARIOS, *scenarios, settings.scenario or ALL_SCENARIOS]))
        )
        self.scenario_choice.setCurrentText(settings.scenario or ALL_SCENARIOS)
        self._scenario_row.setVisible(settings.effective_source == "scenario")
        is_typed = settings.effective_source == "typed"
        uses_fuel_tag = settings.effective_source not in ("typed", "burners")
        needs_prices = not (is_typed and settings.saving_in == "money")
        values_fuel, values_power = (
            needs_prices and settings.valued_as == valuation for valuation in ("fuel", "power")
        )
        uses_heat_unit = values_fuel and is_heat_unit(settings.fuel_unit)
        for names, visible in (
            (["saving", "saving_in", "saving_margin"], is_typed),
            (["saving_from"], is_typed and settings.saving_in in ("points", "heat rate")),
            (["fuel_tag"], uses_fuel_tag),
            (["fuel_tag_is"], uses_fuel_tag and bool(settings.fuel_tag)),
            (["valued_as", "co2_price"], needs_prices),
            (["fuel_unit", "fuel_use", "fuel_price", "fuel_co2"], values_fuel),
            (["use_basis", "price_basis", "hhv_over_lhv"], uses_heat_unit),
            (["power"], values_power or uses_heat_unit),
            (["power_price", "power_co2"], values_power),
            (SIDE_SAVING_FIELDS, uses_fuel_tag),
        ):
            self.form.set_fields_visible(names, visible)

    def show_result(self, snapshot: Snapshot) -> None:
        self.appraisals = appraisals(snapshot)
        primary = self.appraisals[0]
        self.headline.setText(messages.summarise_appraisal(primary, snapshot.recipe))
        self.warnings_label.show_lines(
            *messages.list_warnings(primary), messages.describe_missing_settings(primary)
        )
        self.assumptions_label.setText(messages.describe_assumptions(primary, snapshot.recipe))
        self.value_table.show_table(tables.build_value_table(primary))
        self.comparison_table.show_table(tables.build_comparison_table(self.appraisals))
        self.tabs.setVisible(not primary.error_message)
        for index, usable in enumerate(
            [primary.before_tax, primary.before_tax, self.appraisals[1:]], 1
        ):
            if not usable and self.tabs.currentIndex() == index:
                self.tabs.setCurrentIndex(0)
            self.tabs.setTabEnabled(index, bool(usable))
        self.tabs.redraw_pages()

    def _draw_chart(self) -> None:
        if self.appraisals[0].before_tax:
            self.chart.show_chart(tables.build_npv_chart(self.appraisals[0]))

    def _draw_flows(self) -> None:
        if self.appraisals[0].before_tax:
            self.cash_flow_table.show_table(tables.build_cash_flow_table(self.appraisals[0]))

    def _on_scenario_selected(self) -> None:
        name = self.scenario_choice.currentText() if self.scenario_choice.currentIndex() else None
        settings = self.session.recipe.economics
        self.session.edit_study(economics=settings.changed(scenario=name))
