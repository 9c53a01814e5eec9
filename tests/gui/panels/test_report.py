import docx

from workbench.project.steps.optimise import OPTIMISE


def test_choosing_sections_and_a_logo_then_writing(
    window, special_names_study, logo_path, wait_for_jobs, choose_files, tmp_path
):
    special_names_study.save(tmp_path / "a.cwb")
    window.open_files([tmp_path / "a.cwb"])
    wait_for_jobs()
    session, panel = window.session, window.open_panel("Report")
    for name, checkbox in panel.checkboxes.items():
        if name != "optimise":
            checkbox.click()
    assert session.recipe.report.sections == ("optimise", "burners", "flame", "tests")
    choose_files(logo_path)
    panel.logo_button.click()
    wait_for_jobs()
    assert "<b>A&B $x$" in panel.preview.toPlainText() and panel.remove_logo_button.isVisible()

    session.edit_study(optimise=session.recipe.optimise.changed(sweep=[0.5]))
    wait_for_jobs()
    assert panel.status_labels["optimise"].text() == "out of date"
    assert "Recommended" not in panel.preview.toPlainText()
    choose_files(tmp_path / "signed")
    panel.word_button.click()
    wait_for_jobs()
    document = docx.Document(tmp_path / "signed.docx")
    assert [p.text for p in document.paragraphs if p.style.name == "Heading 1"] == [
        "Recommendation"
    ]
    assert document.tables[0]._tbl.xpath(".//w:drawing")
    assert session.snapshot.has_result(OPTIMISE) and "Recommended" in panel.preview.toPlainText()

    panel.csv_button.click()
    wait_for_jobs()
    assert "보일러 ダンパ" in (tmp_path / "signed.csv").read_text("utf-8")
    panel.remove_logo_button.click()
    assert not session.recipe.report.logo


def test_writing_conclusions_a_card_and_a_tune_up_record(
    window, special_names_study, wait_for_jobs, choose_files, tmp_path, qtbot
):
    special_names_study.save(tmp_path / "a.cwb")
    window.open_files([tmp_path / "a.cwb"])
    wait_for_jobs()
    session, panel = window.session, window.open_panel("Report")
    panel.tabs.setCurrentIndex(1)
    box = panel.text_boxes["conclusions"]
    qtbot.keyClicks(box, "Adopt it.")
    qtbot.waitUntil(lambda: session.recipe.report.conclusions == "Adopt it.")
    session.undo_edit()
    assert box.toPlainText() == ""
    session.redo_edit()
    panel.tabs.setCurrentIndex(0)
    wait_for_jobs()
    assert "Adopt it." in panel.preview.toPlainText()

    panel.tabs.setCurrentIndex(2)
    choose_files(tmp_path / "card.docx")
    panel.card_button.click()
    wait_for_jobs()
    assert "When to go back" in panel.card_preview.toPlainText()
    assert "When to go back" in [p.text for p in docx.Document(tmp_path / "card.docx").paragraphs]

    panel.tabs.setCurrentIndex(3)
    editor = panel.tune_up_form.editors["as_found"].form.editors["co"].widget
    qtbot.keyClicks(editor, "43.5\r")
    qtbot.keyClicks(panel.text_boxes["actions"], "New tips.")
    panel.text_boxes["actions"].commit_text()
    choose_files(tmp_path / "record.docx")
    panel.record_button.click()
    wait_for_jobs()
    written = "".join(docx.Document(tmp_path / "record.docx").element.xpath("//w:t/text()"))
    for text in (panel.record_preview.toPlainText(), written):
        assert "43.5" in text and "New tips." in text
