"""A manual page, rendered from Markdown without a browser or the network."""

import re
from html import escape, unescape
from pathlib import Path

from markdown_it import MarkdownIt
from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from workbench.gui.widgets import theme

MARGIN = 20


def render_html(page: Path) -> str:
    """Return the Markdown file `page` in the subset of HTML that Qt supports."""
    html = MarkdownIt("js-default").render(page.read_text("utf-8"))

    def add_anchor(match: re.Match[str]) -> str:
        text = unescape(re.sub("<.*?>", "", match[2])).lower()
        anchor = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")  # As GitHub makes them.
        return f'<h{match[1]}><a name="{anchor}">{match[2]}</a></h{match[1]}>'

    def filter_link(match: re.Match[str]) -> str:
        """Only a page of the manual can be followed. A web address is given to be copied."""
        target = match[1].partition("#")[0]
        if not target or target in {sibling.name for sibling in page.parent.glob("*.md")}:
            return match[0]
        return f"{match[2]} ({escape(target)})" if "://" in target else match[2]

    html = re.sub(r"<h(\d)>(.*?)</h\d>", add_anchor, html)
    html = re.sub(r'<a href="(.*?)".*?>(.*?)</a>', filter_link, html, flags=re.S)
    # Qt pads and aligns only the cells of tables.
    html = re.sub(r'style="text-align:(\w+)"', r'align="\1"', html).replace(
        "<th>", "<th align=left>"
    )
    html = html.replace("<pre><code", '<table width="100%"><tr><td class="code"><pre><code')
    return re.sub("\n?</code></pre>", "</code></pre></td></tr></table>", html)


class PageBrowser(QTextBrowser):
    """Displays the Markdown files and images of `directory`."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._directory = directory
        self.document().setDocumentMargin(MARGIN)
        self.document().setDefaultStyleSheet(_build_style_sheet(theme.get_current_theme()))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() + 1)
        self.setFont(font)

    def doSetSource(self, name: QUrl | str, *_: object) -> None:
        super().doSetSource(name, QTextDocument.ResourceType.HtmlResource)

    def loadResource(self, resource_type: int, name: QUrl | str) -> object:
        path = self._directory / QUrl(name).path()
        if resource_type != QTextDocument.ResourceType.ImageResource.value:
            return render_html(path)
        image, ratio = QImage(str(path)), self.devicePixelRatio()
        available_width = round((self.viewport().width() - 3 * MARGIN) * ratio)
        if image.width() > available_width:
            image = image.scaledToWidth(available_width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and not self.source().isEmpty():
            self.document().setDefaultStyleSheet(_build_style_sheet(theme.get_current_theme()))
            scroll_position = self.verticalScrollBar().value()
            self.setHtml(render_html(self._directory / self.source().path()))
            self.verticalScrollBar().setValue(scroll_position)


def _build_style_sheet(colours: theme.Theme) -> str:
    return f"""
        h1 {{ font-size: xx-large; margin-bottom: 10px; }}
        h2 {{ font-size: x-large; margin-top: 22px; margin-bottom: 6px; }}
        h3 {{ font-size: large; margin-top: 16px; margin-bottom: 4px; }}
        p {{ margin: 8px 0; }}
        li {{ margin-bottom: 4px; }}
        code, pre {{ font-family: Consolas, "DejaVu Sans Mono", monospace; }}
        pre {{ white-space: pre-wrap; }}
        table {{ border-collapse: collapse; margin: 8px 0; }}
        th, td {{ border: 1px solid {colours.border}; padding: 4px 8px; }}
        th {{ background: {colours.window}; }}
        td.code {{ background: {colours.alternate_base}; padding: 8px; }}
    """
