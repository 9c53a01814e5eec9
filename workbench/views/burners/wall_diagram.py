"""The geometry of a burner-wall diagram, for the window and the report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.burners.guidance import BurnerAdvice
from workbench.burners.wall import BurnerWall, Pattern, PatternLimits
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.text import format_count
from workbench.views.blocks import CustomFigure
from workbench.views.burners.view_model import BurnerView
from workbench.views.charts import GREY, PALETTE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Left, top, width and height, in burner widths from the wall's top left corner.
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class ValveSymbol:
    """One valve in a diagram."""

    fuel: int
    burner: int
    box: Box
    #: The fuel's name, with + or − if the valve is to be moved, and × if it may not be used.
    text: str
    is_open: bool
    is_changed: bool

    @property
    def colour(self) -> str:
        return PALETTE[self.fuel]

    @property
    def text_colour(self) -> str:
        """The text colour when the valve is open."""
        return "#FFFFFF" if self.fuel == 0 else "#000000"


@dataclass(frozen=True)
class WallDiagram:
    """The burners and valves of a wall, in units of one burner."""

    columns: float
    rows: int
    #: Each burner's name and outline. The name takes the top `NAME_HEIGHT_FRACTION` of it.
    burners: list[tuple[str, Box]]
    valves: list[ValveSymbol]


NAME_HEIGHT_FRACTION = 0.4


def build_wall_diagram(
    wall: BurnerWall, pattern: Pattern, present: Pattern, limits: PatternLimits
) -> WallDiagram:
    """Lay out `pattern`, marking changes from `present` and the valves that `limits` exclude."""
    burners, valves = [], []
    for burner, (top, left) in enumerate(wall.positions):
        burners.append((wall.burners[burner], (left + 0.03, top + 0.04, 0.94, 0.92)))
        bit = wall.get_bit(burner)
        fuels = [fuel for fuel in wall.piped_fuels if wall.piped_masks[fuel] & bit]
        for slot, fuel in enumerate(fuels):
            width, is_open = 0.88 / len(fuels), bool(pattern[fuel] & bit)
            is_changed = bool((pattern[fuel] ^ present[fuel]) & bit)
            sign = (
                ("+" if is_open else "−")
                if is_changed
                else ""
                if limits.usable[fuel] & bit
                else "×"
            )
            box = (left + 0.075 + slot * width, top + 0.43, width - 0.03, 0.44)
            valves.append(
                ValveSymbol(fuel, burner, box, sign + wall.fuels[fuel], is_open, is_changed)
            )
    rows, columns = map(max, zip(*wall.positions, strict=True))
    return WallDiagram(columns + 1, int(rows) + 1, burners, valves)


def format_caption(wall: BurnerWall, pattern: Pattern) -> str:
    """Return each fuel's burner count in `pattern`. A bare code would be misread as a flow."""
    phrases, noun = [], "burner"
    for fuel in wall.piped_fuels:
        name, count = wall.fuels[fuel], len(wall.get_burner_names(pattern[fuel]))
        if count:
            phrases.append(f"{name} on {format_count(count, noun) if noun else count}")
            noun = ""  # Only once, so that the line fits above the wall.
        else:
            phrases.append(f"{name} off")
    return ", ".join(phrases)


def build_wall_drawing(view: BurnerView, advice: BurnerAdvice, index: int) -> CustomFigure:
    """Draw the present and the recommended pattern at sample `index` of `advice`, for print."""
    (present, advised), limits = advice.get_patterns(index), view.get_limits(advice, index)
    diagrams = {
        f"{title}\n{format_caption(view.wall, pattern)}": build_wall_diagram(
            view.wall, pattern, present, limits
        )
        for title, pattern in (("Present", present), ("Recommended", advised))
    }
    first = next(iter(diagrams.values()))
    font_size = min(8.0, 30 / first.columns)

    def draw_walls(figure: Figure) -> None:
        with IMPORT_LOCK:
            from matplotlib.patches import Rectangle

        figure.set_layout_engine("constrained")
        centred = {"ha": "center", "va": "center", "fontsize": font_size, "parse_math": False}
        for subplot_number, (title, diagram) in enumerate(diagrams.items(), 1):
            axes = figure.add_subplot(
                1, 2, subplot_number, xlim=(0, diagram.columns), ylim=(diagram.rows, 0)
            )
            axes.set_axis_off()
            axes.set_title(title, fontsize=9, parse_math=False)
            for name, (x, y, width, height) in diagram.burners:
                axes.add_patch(Rectangle((x, y), width, height, fill=False, color=GREY, lw=0.6))
                axes.text(x + width / 2, y + height * NAME_HEIGHT_FRACTION / 2, name, **centred)  # type: ignore[arg-type]
            for valve in diagram.valves:
                x, y, width, height = valve.box
                face, text_colour = (
                    (valve.colour, valve.text_colour) if valve.is_open else ("white", GREY)
                )
                edge, line_width = ("black", 1.5) if valve.is_changed else (valve.colour, 0.6)
                axes.add_patch(Rectangle((x, y), width, height, fc=face, ec=edge, lw=line_width))
                axes.text(x + width / 2, y + height / 2, valve.text, color=text_colour, **centred)  # type: ignore[arg-type]

    return CustomFigure(draw_walls, min(0.08 + 0.08 * first.rows, 1.0))
