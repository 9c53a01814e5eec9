"""The styles of a Word report. The schema fixes the order of the elements within each."""

from workbench.export.layout import CELL_PADDING, TEXT_WIDTH
from workbench.export.word_markup import to_twips
from workbench.views.typesetting import (
    ACCENT_COLOUR,
    MUTED_COLOUR,
    NOTICE_COLOUR,
    STRIPE_COLOUR,
    TEXT_COLOUR,
)


def _build_paragraph_style(
    style_id: str,
    name: str,
    size: float,
    spacing: tuple[int, int],
    colour: str = TEXT_COLOUR,
    bold: bool = False,
    leading_xml: str = "",
    trailing_xml: str = "",
) -> str:
    """`spacing` is in points above and below. `leading_xml` and `trailing_xml` surround it."""
    inheritance = '<w:basedOn w:val="Normal"/><w:next w:val="Normal"/>' * (style_id != "Normal")
    return (
        f'<w:style w:type="paragraph" w:styleId="{style_id}" '
        f'w:default="{int(style_id == "Normal")}">'
        f'<w:name w:val="{name}"/>{inheritance}<w:qFormat/><w:pPr>{leading_xml}'
        f'<w:spacing w:before="{to_twips(spacing[0])}" w:after="{to_twips(spacing[1])}"/>'
        f"{trailing_xml}</w:pPr>"
        f'<w:rPr>{"<w:b/>" * bold}<w:color w:val="{colour[1:]}"/><w:sz w:val="{2 * size:.0f}"/>'
        "</w:rPr></w:style>"
    )


def _build_table_style(
    style_id: str,
    name: str,
    borders: str = "",
    margin: float = CELL_PADDING,
    extra_xml: str = "",
    is_compact: bool = False,
) -> str:
    vertical_margin = 0 if is_compact else margin / 2
    sides = {"top": vertical_margin, "left": margin, "bottom": vertical_margin, "right": margin}
    margins = "".join(
        f'<w:{side} w:w="{to_twips(width)}" w:type="dxa"/>' for side, width in sides.items()
    )
    return (
        f'<w:style w:type="table" w:styleId="{style_id}" '
        f'w:default="{int(style_id == "TableNormal")}">'
        f'<w:name w:val="{name}"/><w:tblPr><w:tblStyleRowBandSize w:val="1"/>{borders}'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>{extra_xml}</w:style>"
    )


def _build_borders(sides: str, colour: str, eighths: int = 4, space: int = 0) -> str:
    return "".join(
        f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{space}" w:color="{colour[1:]}"/>'
        for side in sides.split()
    )


def _build_shading(colour: str) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{colour[1:]}"/>'


_KEEP_WITH_NEXT = "<w:keepNext/>"
_RIGHT_TAB = f'<w:tabs><w:tab w:val="right" w:pos="{to_twips(TEXT_WIDTH)}"/></w:tabs>'
_BOX = f"<w:pBdr>{_build_borders('top left bottom right', NOTICE_COLOUR, space=4)}</w:pBdr>"
_RULED = f"<w:pBdr>{_build_borders('bottom between', '#D5DAE0', space=2)}</w:pBdr>"
_GRID_BORDERS = _build_borders("top left bottom right insideH insideV", MUTED_COLOUR)
_GRID = f"<w:tblBorders>{_GRID_BORDERS}</w:tblBorders>"
_STRIPED = (
    '<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>'
    f"{_build_borders('bottom', ACCENT_COLOUR, 6)}"
    '</w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr>'
    f'<w:tblStylePr w:type="band2Horz">'
    f"<w:tcPr>{_build_shading(STRIPE_COLOUR)}</w:tcPr></w:tblStylePr>"
)

#: Arial is narrower than the PDF's font, so whatever fits there fits here.
STYLES = "".join(
    [
        '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" '
        'w:cs="Arial" w:eastAsia="Microsoft YaHei"/><w:lang w:val="en-GB"/></w:rPr>'
        "</w:rPrDefault></w:docDefaults>",
        _build_paragraph_style("Normal", "Normal", 9.5, (0, 6)),
        _build_paragraph_style("Title", "Title", 20, (0, 2), ACCENT_COLOUR, True),
        _build_paragraph_style("Subtitle", "Subtitle", 9.5, (0, 1), MUTED_COLOUR),
        _build_paragraph_style(
            "Heading1",
            "heading 1",
            14,
            (18, 4),
            ACCENT_COLOUR,
            True,
            _KEEP_WITH_NEXT,
            '<w:outlineLvl w:val="0"/>',
        ),
        _build_paragraph_style(
            "Heading2",
            "heading 2",
            11,
            (8, 3),
            ACCENT_COLOUR,
            True,
            _KEEP_WITH_NEXT,
            '<w:outlineLvl w:val="1"/>',
        ),
        _build_paragraph_style(
            "TOCHeading", "TOC Heading", 11, (8, 3), ACCENT_COLOUR, True, _KEEP_WITH_NEXT
        ),
        _build_paragraph_style("TOC1", "toc 1", 9.5, (2, 2), leading_xml=_RULED + _RIGHT_TAB),
        _build_paragraph_style(
            "Caption", "caption", 9.5, (8, 2), TEXT_COLOUR, True, _KEEP_WITH_NEXT
        ),
        _build_paragraph_style(
            "Notice",
            "Notice",
            9.5,
            (6, 8),
            leading_xml=_BOX + _build_shading(NOTICE_COLOUR),
            trailing_xml='<w:ind w:left="90" w:right="90"/>',
        ),
        _build_paragraph_style("Note", "Note", 7.5, (3, 6), MUTED_COLOUR),
        _build_paragraph_style("Cell", "Table Text", 7.5, (0, 0)),
        _build_paragraph_style("CellHead", "Table Heading", 7.5, (0, 0), TEXT_COLOUR, True),
        _build_paragraph_style("Gap", "Gap", 4, (0, 0)),
        _build_paragraph_style("Footer", "footer", 7, (0, 0), MUTED_COLOUR, leading_xml=_RIGHT_TAB),
        _build_table_style("TableNormal", "Normal Table", margin=0),
        _build_table_style("Figures", "Figures", extra_xml=_STRIPED),
        _build_table_style("Compact", "Compact Figures", extra_xml=_STRIPED, is_compact=True),
        _build_table_style(
            "Form", "Form", _GRID, extra_xml='<w:tcPr><w:vAlign w:val="center"/></w:tcPr>'
        ),
    ]
)
