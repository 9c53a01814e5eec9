"""A read-only preview of one report page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QTextDocument, QTextOption
from PySide6.QtWidgets import QTextEdit

from workbench.views.blocks import SinglePage, Title
from workbench.views.html import LOGO_RESOURCE, render_page

LOGO_PIXELS = (160, 60)


class PagePreview(QTextEdit):
    def __init__(self, accessible_name: str) -> None:
        super().__init__(readOnly=True)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # Never inside a number.
        self.setMinimumWidth(170)
        self.setAccessibleName(accessible_name)
        self.setStyleSheet("QTextEdit { background: white; }")  # Like paper, in either theme.
        self.document().setDocumentMargin(16)

    def show_page(self, page: SinglePage) -> None:
        """Display `page`, keeping the scroll position."""
        scroll, title = self.verticalScrollBar().value(), page.blocks[0]
        self.clear()
        if isinstance(title, Title) and title.logo:
            logo = QImage.fromData(title.logo).scaled(
                *LOGO_PIXELS,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            self.document().addResource(
                QTextDocument.ResourceType.ImageResource, LOGO_RESOURCE, logo
            )
        self.setHtml(render_page(page))
        self.verticalScrollBar().setValue(scroll)
        self.setEnabled(True)
