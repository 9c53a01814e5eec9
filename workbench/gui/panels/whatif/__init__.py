"""The What-if panel. It holds the case being edited, so only saving a scenario can be undone."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from workbench.core.text import format_count, format_list
from workbench.gui.panels.base import Panel
from workbench.gui.panels.whatif.map_page import MapPage
from workbench.gui.panels.whatif.readout import Readout
from workbench.gui.panels.whatif.scenario_page import ScenarioPage
from workbench.gui.panels.whatif.slider_page import SliderPage
from workbench.gui.widgets.controls import format_tooltip, make_button
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.optimise.verdict import describe_refusal
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT
from workbench.project.steps.whatif import WHATIF, build_baseline
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import predict_outcome
from workbench.whatif.scenarios import to_scenario
from workbench.whatif.settings import MAX_NAME_LENGTH, normalise_name


class WhatIfPanel(Panel):
    title = "What-if"
    main_button_text = "Start from the operating point"
    placeholder_text = (
        "Press Start from the operating point. It learns what each set-point does, and gives you "
        "a slider for each. The operating point is the one chosen under Optimise."
    )
    prerequisite_text = (
        "What-if needs a target to improve and an adjustable tag to move. Give roles under Data."
    )
    step = WHATIF
    keeps_sidebar = True
    #: The operating point, and the case that has been made from it.
    present: WhatIfCase | None = None
    case: WhatIfCase

    def build_centre(self) -> QWidget:
        self.tabs, self.slider_page = LazyTabs(), SliderPage(self.session)
        self.map_page, self.scenario_page = MapPage(self.session), ScenarioPage(self.session)
        self.tabs.add_page(
            "Sliders", self.slider_page, lambda: self.slider_page.show_case(self.case)
        )
        self.tabs.add_page("Map", self.map_page, lambda: self.map_page.show_case(self.case))
        self.tabs.add_page("Scenarios", self.scenario_page, self._draw_scenarios)
        self.slider_page.moved.connect(self.move_inputs)
        self.map_page.moved.connect(self.move_inputs)
        self.scenario_page.opened.connect(self._open_scenario)
        # The sliders must not shift under the mouse as the sentence grows.
        self.headline.setFixedHeight(3 * self.fontMetrics().height())
        self._baseline_description = ""
        return self.tabs

    def build_sidebar(self) -> list[QWidget]:
        self.recommendation_button = make_button(
            "Start from the recommendation", self._load_recommendation
        )
        self.reset_button = make_button("Reset", self._reset_case)
        self.follow_checkbox = QCheckBox("Set-points follow their schedules")
        self.follow_checkbox.setChecked(True)
        self.follow_checkbox.setToolTip(
            format_tooltip(
                "When you move a condition, the set-points move as operators have moved them."
            )
        )
        self.balance_checkbox = QCheckBox("Hold the kept totals")
        self.balance_checkbox.setToolTip(
            format_tooltip("The others in a kept total make up for your move.")
        )
        for box in (self.follow_checkbox, self.balance_checkbox):
            box.toggled.connect(lambda: self.show_case(self.case))
        self.name_edit = QLineEdit(placeholderText="Name this case", maxLength=MAX_NAME_LENGTH)
        self.name_edit.returnPressed.connect(self._save_scenario)
        self.name_edit.textChanged.connect(self._update_save_button)
        self.save_button = make_button("Save scenario", self._save_scenario)
        self.readout = Readout()
        self._controls = make_column(
            make_row((self.recommendation_button, 1), self.reset_button),
            self.follow_checkbox,
            self.balance_checkbox,
            make_row((self.name_edit, 1), self.save_button),
            self.readout,
        )
        self._controls.hide()
        return [self._controls]

    def run_main_action(self) -> None:
        self.session.run_steps(WHATIF, on_done=self._reset_case)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        snapshot, idle = self.session.snapshot, not self.session.jobs.is_busy
        # Once the effects are learnt, the sensitivity analysis is quick enough to run unasked.
        if idle and snapshot.has_result(EFFECTS) and not snapshot.has_result(WHATIF):
            self.session.run_steps(WHATIF, is_automatic=True)

    def refresh_from_session(self) -> None:
        super().refresh_from_session()
        if self.isVisible():
            self._controls.setVisible(self.shown_snapshot is not None)

    def show_result(self, snapshot: Snapshot) -> None:
        previous, self.present = self.present, build_baseline(snapshot)
        case, analysis = self.present, snapshot[WHATIF]
        if (
            previous
            and previous.input_names == case.input_names
            and np.array_equal(previous.baseline, case.baseline)
        ):
            case = replace(case, baseline=self.case.baseline, inputs=self.case.inputs)
        else:
            self._baseline_description = ""
        self.balance_checkbox.setVisible(bool(case.totals))
        self.slider_page.populate_choices(self.present, analysis)
        self.map_page.populate_choices(self.present, analysis)
        self.show_case(case)

    def show_settings(self, snapshot: Snapshot) -> None:
        self._update_save_button()
        self.scenario_page.populate_choices(snapshot)
        if (
            self.shown_snapshot
            and not snapshot.has_result(WHATIF)
            and self.scenario_page.isVisible()
        ):
            self._draw_scenarios()

    def show_case(self, case: WhatIfCase) -> None:
        """Make `case` the current one, and show its outcome."""
        assert self.shown_snapshot
        self.case = replace(
            case,
            follow_schedule=self.follow_checkbox.isChecked(),
            balance_totals=self.balance_checkbox.isChecked(),
        )
        outcome = predict_outcome(self.case)
        self.readout.show_outcome(self.case, outcome)
        point = self.shown_snapshot[POINT]
        source = "that you typed" if point.overridden else f"at {point.row_label}"
        baseline = self._baseline_description or f"the operating point {source}"
        following = self.case.is_following
        moved = [
            self.case.input_names[index]
            for index in np.flatnonzero(self.case.is_changed & ~following)
        ]
        subject = (
            format_list(moved) if len(", ".join(moved)) < 40 else format_count(len(moved), "input")
        )
        following_clause = (
            f", with {format_count(int(following.sum()), 'set-point')} following"
            * bool(following.any())
        )
        sentences = [
            f"{subject} changed from {baseline}{following_clause}."
            if moved
            else f"This is {baseline}. Drag a slider or type a value, and the outcome follows.",
            "This case is unlike anything recorded." * outcome.is_extrapolation,
            f"It breaks {format_count(len(outcome.violations), 'limit')}."
            * bool(outcome.violations),
        ]
        self.headline.setText(" ".join(filter(None, sentences)))
        self.tabs.redraw_pages()

    def move_inputs(self, values: dict[int, float]) -> None:
        """Set the inputs in `values`, by index, and show the outcome."""
        self.show_case(self.case.move_inputs(values))

    def _reset_case(self) -> None:
        self.refresh_from_session()
        if self.present and self.shown_snapshot:
            self._baseline_description = ""
            self.show_case(self.present)

    def _load_recommendation(self) -> None:
        def show_recommendation() -> None:
            self._reset_case()
            if self.present and self.session.snapshot.has_result(OPTIMISE):
                option = self.session.snapshot[OPTIMISE].options[0]
                if option.status.is_actionable:
                    conditions = self.present.baseline[: self.present.condition_count]
                    inputs = np.append(conditions, option.setpoints)
                    self.show_case(self.present.replace_inputs(inputs))
                else:
                    self.session.message_posted.emit(describe_refusal(option.status), False)

        self.session.run_steps(WHATIF, OPTIMISE, on_done=show_recommendation)

    def _draw_scenarios(self) -> None:
        assert self.shown_snapshot
        self.scenario_page.compare_scenarios(self.shown_snapshot)

    def _open_scenario(self, name: str, case: WhatIfCase) -> None:
        assert self.present
        has_other_baseline = self.present.differs_from(case.baseline).any()
        self._baseline_description = f'the point that "{name}" was made from' * bool(
            has_other_baseline
        )
        self.name_edit.setText(name)
        self.show_case(case)
        self.tabs.setCurrentWidget(self.slider_page)

    def _update_save_button(self) -> None:
        exists = normalise_name(self.name_edit.text()) in map(
            normalise_name, self.session.recipe.whatif.scenarios
        )
        self.save_button.setText("Replace scenario" if exists else "Save scenario")

    def _save_scenario(self) -> None:
        saved = self.session.recipe.whatif
        default_names = (f"Scenario {n}" for n in range(1, 99))
        name = " ".join(self.name_edit.text().split()) or next(
            name
            for name in default_names
            if normalise_name(name) not in map(normalise_name, saved.scenarios)
        )
        with self.session.report_input_errors():
            self.session.edit_study(whatif=saved.add_scenarios({name: to_scenario(self.case)}))
            self.name_edit.clear()
            self.session.message_posted.emit(f'Saved "{name}". Compare it under Scenarios.', False)
