"""The light and dark themes."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from workbench.core.files import get_bundled_directory
from workbench.views.charts import PALETTE


@dataclass(frozen=True)
class Theme:
    """The interface's colours, as hexadecimal strings."""

    window: str
    base: str
    alternate_base: str
    text: str
    secondary_text: str
    border: str
    accent: str
    link: str
    notice: str
    error: str
    disabled: str
    success: str
    warning: str


LIGHT = Theme(
    window="#F1F3F5",
    base="#FFFFFF",
    alternate_base="#F6F8FA",
    text="#1D2329",
    secondary_text="#5B6570",
    border="#D0D6DC",
    accent="#0B6AA8",
    link="#0B6AA8",
    notice="#FFF4D6",
    error="#FDE3DC",
    disabled="#98A1AB",
    success="#007A5A",
    warning="#B85000",
)
DARK = Theme(
    window="#22272D",
    base="#181C21",
    alternate_base="#1F242A",
    text="#E4E8EC",
    secondary_text="#9BA5B0",
    border="#3B434C",
    accent="#2673B0",
    link="#6DB6F0",
    notice="#4A3F1C",
    error="#5A2C24",
    disabled="#68727D",
    success="#3CC79E",
    warning="#F0A63C",
)


def load_application_icon() -> QIcon:
    """Return the bundled application icon."""
    return QIcon(str(get_bundled_directory("resources") / "icon.svg"))


def get_current_theme() -> Theme:
    """Return the theme that matches the application's palette."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def adapt_chart_colour(colour: str) -> str:
    """Return a print palette `colour` for the current theme: its blue is too dim on dark."""
    return "#2490DB" if colour == PALETTE[0] and get_current_theme() is DARK else colour


def apply_palette(theme: Theme) -> None:
    """Set the application's style and palette from `theme`."""
    if QApplication.style().name() != "fusion":  # Windows' own style ignores the palette.
        QApplication.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.window))
    for colour, roles in [
        (theme.base, [role.Base, role.ToolTipBase]),
        (theme.alternate_base, [role.AlternateBase]),
        (theme.text, [role.WindowText, role.Text, role.ButtonText, role.ToolTipText]),
        (theme.secondary_text, [role.PlaceholderText]),
        (theme.accent, [role.Highlight]),
        (theme.link, [role.Link]),
        ("#FFFFFF", [role.HighlightedText]),
    ]:
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    for colour_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, QColor(theme.disabled))
    if QApplication.palette() != palette:
        QApplication.setPalette(palette)


def build_style_sheet(theme: Theme) -> str:
    """Return the Qt style sheet for `theme`. A widget selects a style by its object name."""
    return f"""
        #title {{ font-size: 22pt; font-weight: 600; }}
        #heading {{ font-weight: 600; }}
        #headline {{ font-size: 11pt; }}
        #hint {{ color: {theme.secondary_text}; }}
        #notice, #problem {{ padding: 6px 10px; border-radius: 4px; background: {theme.notice}; }}
        #problem {{ background: {theme.error}; }}
        #empty {{ font-size: 11pt; color: {theme.secondary_text}; }}
        QPushButton {{
            background: {theme.base}; border: 1px solid {theme.border}; border-radius: 4px;
            padding: 4px 10px; outline: none;
        }}
        QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
        QDialogButtonBox QPushButton {{ min-width: 56px; }}
        QPushButton:hover, QPushButton:default {{ border-color: {theme.secondary_text}; }}
        QPushButton:focus {{ border: 2px solid {theme.link}; padding: 3px 9px; }}
        QPushButton:pressed {{ background: {theme.border}; }}
        QPushButton:disabled {{ background: transparent; color: {theme.disabled}; }}
        #main {{
            background: {theme.accent}; color: white; font-weight: 600;
            padding: 6px 10px; border: 2px solid {theme.accent};
        }}
        #main:focus, #main:hover {{ border-color: {theme.text}; }}
        #main:disabled {{
            background: {theme.border}; border-color: {theme.border}; color: {theme.secondary_text};
        }}
        #large {{ min-height: 20px; }}
        #links::item {{ padding: 3px; color: {theme.link}; }}
        #links::item:hover, #links::item:selected {{ background: {theme.window}; }}
        QLineEdit, QListWidget, QPlainTextEdit {{
            background: {theme.base}; border: 1px solid {theme.border}; border-radius: 3px;
        }}
        QLineEdit {{ padding: 2px; placeholder-text-color: {theme.secondary_text}; }}
        QLineEdit:focus, QListWidget:focus, QPlainTextEdit:focus {{ border-color: {theme.link}; }}
        QTableView QLineEdit {{ padding: 0; border-radius: 0; }}
        QComboBox QLineEdit, QSpinBox QLineEdit {{ border: none; padding: 0; }}
        QTabBar {{ outline: none; }}
        QTabBar::tab {{
            padding: 5px 9px; margin-bottom: 6px; color: {theme.secondary_text};
            border-bottom: 2px solid {theme.border};
        }}
        QTabBar::tab:hover {{ color: {theme.text}; }}
        QTabBar::tab:selected {{ color: {theme.link}; border-color: {theme.link}; }}
        QTabBar::tab:focus {{ background: {theme.base}; }}
        QTabBar::tab:disabled {{ color: {theme.disabled}; }}
        #pane_button {{ padding: 1px 6px; border: 1px solid {theme.border}; border-radius: 4px; }}
        #pane_button:checked {{
            background: {theme.base}; color: {theme.link}; border-color: {theme.link};
        }}
        #pane_button:hover, #pane_button:focus {{ border-color: {theme.text}; }}
        QComboBox {{ combobox-popup: 0; }}
        QMenu, QComboBox QListView, #search_popup {{ border: 1px solid {theme.disabled}; }}
        QMenu {{ background: {theme.base}; padding: 3px 0; }}
        QMenu::item:selected:enabled {{ background: {theme.accent}; color: white; }}
        QMenu::item:disabled {{ color: {theme.disabled}; }}
        QSlider {{ min-height: 16px; }}
        QSlider::groove {{ height: 4px; border-radius: 2px; background: {theme.border}; }}
        QSlider::handle {{
            width: 14px; margin: -5px 0; border-radius: 7px; background: {theme.link};
        }}
        QSlider::handle:hover, QSlider::handle:focus {{ background: {theme.text}; }}
        QSlider::handle:disabled {{ background: {theme.disabled}; }}
        QProgressBar {{ background: {theme.border}; border: none; border-radius: 3px; }}
        QProgressBar::chunk {{ background: {theme.accent}; border-radius: 3px; }}
        QScrollBar {{ background: transparent; border: none; }}
        QScrollBar:vertical {{ width: 12px; }}
        QScrollBar:horizontal {{ height: 12px; }}
        QScrollBar::handle {{ background: {theme.disabled}; border-radius: 3px; margin: 3px; }}
        QScrollBar::handle:vertical {{ min-height: 28px; }}
        QScrollBar::handle:horizontal {{ min-width: 28px; }}
        QScrollBar::handle:hover {{ background: {theme.secondary_text}; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
        QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
            border: 1px solid {theme.secondary_text}; background: {theme.base};
            width: 12px; height: 12px;
        }}
        QTableView, QTreeView {{ border: 1px solid {theme.border}; }}
        QTableView:focus, QTreeView:focus {{ border-color: {theme.link}; }}
        QHeaderView {{ background: {theme.base}; }}
        QAbstractScrollArea::corner {{ border: none; }}
        QHeaderView::section {{
            background: {theme.base}; color: {theme.secondary_text}; padding: 3px 2px 3px 7px;
            border: none; border-bottom: 1px solid {theme.border};
        }}
        QTableView::item {{ padding: 0 0 0 5px; }}
        #navigation {{ background: {theme.base}; border: none; outline: none; }}
        #navigation::item {{ padding: 6px 8px; }}
        #navigation::item:selected {{ background: {theme.accent}; color: white; }}
    """
