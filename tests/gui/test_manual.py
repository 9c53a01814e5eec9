"""The Help menu and the manual's browser."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QImage

from workbench import __version__
from workbench.core.files import get_bundled_directory
from workbench.core.log import get_log_path
from workbench.gui.manual.page import PageBrowser
from workbench.gui.panels import PANELS


@pytest.mark.parametrize("panel_class", PANELS, ids=lambda panel_class: panel_class.title)
def test_each_panel_has_a_page(panel_class):
    assert (
        (get_bundled_directory("docs") / panel_class.manual_page)
        .read_text("utf-8")
        .startswith("# ")
    )


def test_f1_opens_the_current_panels_page(window, study, qtbot):
    window.session.set_study(study)
    window.open_panel("Derived tags")
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(window, Qt.Key.Key_F1)
    manual = window.help_menu.manual
    assert manual.isVisible() and manual.page.toPlainText().startswith("Derived tags")
    manual.contents.setCurrentRow(manual.contents.currentRow() + 1)
    assert manual.page.source().fileName() == "clean.md"
    manual.back_button.click()
    assert manual.contents.currentItem().text() == "Derived tags"


def test_page_renders_links_anchors_tables_and_images_without_web_links(tmp_path, qtbot):
    (tmp_path / "a.md").write_text(
        "[On](b.md#so₂-limits) [web](https://example.org) [up](../x.md)", "utf-8"
    )
    table = "| Tag | Mean |\n|---|--:|\n| <b> | 1 |\n"
    (tmp_path / "b.md").write_text(
        "Text.\n\n" * 60 + f"## SO₂ limits\n\n{table}\n![](p.png)", "utf-8"
    )
    image = QImage(2000, 200, QImage.Format.Format_RGB32)
    image.fill(QColor("red"))
    image.save(str(tmp_path / "p.png"))
    qtbot.addWidget(page := PageBrowser(tmp_path))
    page.show()
    page.setSource("a.md")
    assert page.toHtml().count("href=") == 1 and "(https://example.org)" in page.toPlainText()
    qtbot.keyClick(page, Qt.Key.Key_Tab)
    qtbot.keyClick(page, Qt.Key.Key_Return)
    assert page.source() == QUrl("b.md#so₂-limits") and page.verticalScrollBar().value() > 500
    assert "<table" in page.toHtml() and "<b>" in page.toPlainText()
    screenshot = page.grab().toImage()
    assert any(screenshot.pixelColor(99, y) == QColor("red") for y in range(screenshot.height()))
    assert page.document().idealWidth() <= page.width()


def test_about_box_shows_the_version_and_the_log_directory(window):
    box = window.help_menu.show_about_box()
    assert __version__ in box.text() and str(get_log_path().parent) in box.text()
    box.close()
