"""The Burners panel."""

from PySide6.QtWidgets import QWidget

from workbench.burners.boiler import Boiler
from workbench.gui.panels.base import Panel
from workbench.gui.panels.burners.boiler_editor import BoilerEditor
from workbench.gui.panels.burners.follow_page import FollowPage
from workbench.gui.panels.burners.pages import (
    CartPage,
    ForestPage,
    GuidancePage,
    HeatRatePage,
    PatternPage,
)
from workbench.gui.panels.burners.replay_page import ReplayPage
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import LazyTabs, make_column
from workbench.gui.widgets.selectors import CheckList
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNER_MODELS, BURNERS
from workbench.views.burners import messages
from workbench.views.burners.view_model import BurnerView


class BurnersPanel(Panel):
    """Learns the burner patterns' effects, and replays or follows the guidance."""

    title = "Burners"
    main_button_text = "Learn and advise"
    placeholder_text = (
        "For a boiler that fires several fuels: describe its burners and fuels, then press Learn "
        "and advise. It learns which burners to light for the lowest heat rate."
    )
    step = BURNERS
    settings_section = "burners"

    def build_centre(self) -> QWidget:
        self.tabs = LazyTabs()
        self.replay, self.follow = ReplayPage(), FollowPage(self.session)
        self._add_page("Advice", self.replay)
        self.tabs.add_page("Follow a file", self.follow)
        self._add_page("Heat rate", HeatRatePage(self.session))
        self._add_page("Patterns", PatternPage(self.session))
        self._add_page("Forests", ForestPage(self.session))
        self._add_page("CART and clusters", CartPage(self.session))
        return self.tabs

    def build_sidebar(self) -> list[QWidget]:
        self.describe_button = make_button("Describe the boiler…", self.edit_boiler)
        self.fuels_off = CheckList(6, on_pick=self._set_availability)
        self.valves_out = CheckList(6, on_pick=self._set_availability)
        self._availability = make_column(
            make_label("Fuels not available"),
            self.fuels_off,
            make_label("Valves out of service"),
            self.valves_out,
        )
        return [self.describe_button, self._availability, *super().build_sidebar()]

    def run_main_action(self) -> None:
        if BURNERS.is_enabled(self.session.recipe):
            super().run_main_action()
        else:
            self.edit_boiler()

    def edit_boiler(self) -> None:
        """Open the boiler editor."""
        BoilerEditor(self.session.recipe.burners.boiler, self.get_tags_with_roles).open_dialog(
            self, self._set_boiler
        )

    def show_result(self, snapshot: Snapshot) -> None:
        self.headline.setText(
            messages.describe_saving(BurnerView.from_snapshot(snapshot), snapshot[BURNERS].saving)
        )
        self.tabs.redraw_pages()

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        settings, is_described = snapshot.recipe.burners, BURNERS.is_enabled(snapshot.recipe)
        self.main_button.setText(
            self.main_button_text if is_described else self.describe_button.text()
        )
        self.describe_button.setVisible(is_described)
        self._availability.setVisible(bool(settings.boiler.valves))
        piped_fuels = [fuel.name for fuel in settings.boiler.fuels if fuel.valves]
        self.fuels_off.set_options(piped_fuels, settings.fuels_off)
        self.valves_out.set_options(
            [valve.tag for valve in settings.boiler.valves], settings.valves_out
        )

    def _add_page(self, title: str, page: ReplayPage | GuidancePage) -> None:
        def draw_page() -> None:
            assert self.shown_snapshot
            page.show_guidance(
                BurnerView.from_snapshot(self.shown_snapshot), self.shown_snapshot[BURNERS]
            )

        self.tabs.add_page(title, page, draw_page)

    def _set_boiler(self, boiler: Boiler) -> None:
        old = self.session.recipe.burners
        new = old.changed(
            boiler=boiler,
            valves_out=[valve.tag for valve in boiler.valves if valve.tag in old.valves_out],
            fuels_off=[fuel.name for fuel in boiler.fuels if fuel.name in old.fuels_off],
        )
        self.session.edit_study(burners=new)

    def _set_availability(self) -> None:
        """Recompute at once: the displayed advice may use a valve that is now unavailable."""
        self.session.edit_section(
            "burners", fuels_off=self.fuels_off.checked, valves_out=self.valves_out.checked
        )
        if self.session.snapshot.has_result(BURNER_MODELS):
            self.session.run_steps(BURNERS)
