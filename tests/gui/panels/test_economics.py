"""The Economics panel."""

from tests.fixtures.economics import PRICES


def test_the_panel_prices_a_gain_as_it_is_typed(window, wait_for_jobs, economics_study):
    window.session.set_study(economics_study)
    panel = window.open_panel("Economics")

    def enter_values(form, **settings):
        for name, value in settings.items():
            form.editors[name].widget.setText(str(value))
            form.editors[name].widget.editingFinished.emit()

    def select_and_run(choice, text):
        choice.setCurrentText(text)
        choice.picked.emit()
        panel.main_button.click()
        wait_for_jobs()

    assert "Fuel price" in panel.warnings_label.text() and not panel.tabs.isTabEnabled(1)
    enter_values(panel.form, **PRICES)
    assert "pays back" in panel.headline.text() and not panel.stale_notice.isVisible()
    panel.tabs.setCurrentIndex(1)
    assert len(panel.chart.chart.marks) == 5
    select_and_run(panel.form.editors["source"].widget, "What-if scenario")
    select_and_run(panel.scenario_choice, "More air")
    assert "a cost of" in panel.headline.text()
    select_and_run(panel.form.editors["source"].widget, "Typed saving")
    enter_values(panel.form, saving=1)
    enter_values(panel.hours_form, hours_per_year=5000)
    assert "a saving of 500,000 a year" in panel.headline.text()
