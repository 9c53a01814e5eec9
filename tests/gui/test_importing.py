"""The import preview, and extending or replacing a study's data in the window."""


def test_the_preview_resolves_ambiguity_and_accepts_edits(window, get_preview, write_export):
    window.open_files([write_export("Time,Load (MW)|01/02/2026 10:00,4.5|02/02/2026 10:00,Bad")])
    dialog = get_preview()
    assert not dialog.main_button.isEnabled()
    assert dialog.raw_table.model.table.rows[1] == [2, "01/02/2026 10:00", "4.5"]
    assert "2 January 2026" in dialog.choice_buttons[1].text()
    dialog.choice_buttons[1].click()
    assert get_preview().table.model.table.rows[0] == ["02 Jan 2026 10:00:00", 4.5]
    dates = dialog.options.form.editors["dates"].widget
    dates.setCurrentText("Day first")
    dates.activated.emit(dates.currentIndex())
    assert get_preview().table.model.table.rows[0][0] == "01 Feb 2026 10:00:00"
    assert window.session.study is None
    dialog.main_button.click()
    recipe = window.session.recipe
    assert (recipe.data.dates, recipe.tags["Load"].unit) == ("day-first", "MW")


def test_the_next_export_extends_and_reruns(
    window, imported_data_panel, get_preview, choose_files, write_export, monkeypatch
):
    session, runs = window.session, []
    imported_data_panel.main_button.click()
    monkeypatch.setattr(session, "run_steps", lambda *steps: runs.append(list(steps)))
    choose_files(write_export("Time,Load,Air flow,O2,NOx|2026-04-01 00:00,500,1600,3.5,380"))
    imported_data_panel.extend_button.click()
    get_preview().main_button.click()
    assert (len(session.snapshot.data.values), len(session.recipe.data.files)) == (49, 2)
    assert runs == [session.study.steps]
    session.undo_edit()
    assert (len(session.snapshot.data.values), session.recipe.tags.targets) == (48, ["NOx"])


def test_the_preview_names_what_the_next_export_lacks(
    imported_data_panel, get_preview, choose_files, write_export
):
    imported_data_panel.main_button.click()
    choose_files(write_export("Time,Air flow,O2,NOx|2026-04-01 00:00,1600,3.5,380"))
    imported_data_panel.extend_button.click()
    assert "no readings of these tags, which the study uses: Load." in get_preview().notice.text()


def test_a_bad_replacement_changes_nothing(
    window, imported_data_panel, get_preview, choose_files, write_export
):
    imported_data_panel.main_button.click()
    before = window.session.snapshot
    choose_files(write_export(b""))
    imported_data_panel.replace_button.click()
    assert "is empty" in get_preview().error_label.text()
    get_preview().reject()
    choose_files(write_export("Time,Load|2026-04-01,500"))
    imported_data_panel.replace_button.click()
    assert "not here: O2 and NOx" in get_preview().notice.text()
    get_preview().reject()
    assert window.session.snapshot is before


def test_the_import_log_survives_saving(window, imported_data_panel, tmp_path):
    study = window.session.study
    study.save(tmp_path / "unit.cwb")
    before, after = study.now.data, type(study).open(tmp_path / "unit.cwb").now.data
    assert (after.sources, after.statistics) == (before.sources, before.statistics)


def pick_option(combo_box, text):
    combo_box.setCurrentText(text)
    combo_box.activated.emit(combo_box.currentIndex())


def test_a_file_can_be_removed_from_the_preview(window, get_preview, write_export):
    good = write_export("Time,Load|2026-03-01,1|2026-03-02,2", "good.csv")
    window.open_files([write_export(b"%PDF-1.7", "wrong.csv"), good])
    dialog = get_preview()
    assert "wrong.csv" in dialog.error_label.text()
    assert not dialog.options.remove_button.isEnabled()
    pick_option(dialog.options.scope, "wrong.csv")
    dialog.options.remove_button.click()
    get_preview().main_button.click()
    assert window.session.recipe.data.files == (good,)


def test_a_plant_unit_can_be_picked(window, get_preview, exports_directory):
    window.open_files([exports_directory.parent / "cases" / "two-units-one-file.csv"])
    dialog = get_preview()
    assert "6 rows of 4 tags" in dialog.headline.text()
    pick_option(dialog.options.plant_unit, "Unit 2")
    assert get_preview().options.plant_unit.count() == 3
    dialog.main_button.click()
    assert window.session.recipe.data.plant_unit == "Unit 2"
    assert window.session.snapshot.data.values["Gross Load"].iloc[0] == 500
