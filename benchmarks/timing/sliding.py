"""Dragging a what-if slider on the coal sample's 47 set-points, painting included.

The peer is the same panel built the usual way: a pyqtgraph plot for each curve in view.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from benchmarks.timing.case import Case, Peer, Work
from benchmarks.timing.offscreen_window import OffscreenWindow
from benchmarks.timing.studies import ensure_project
from workbench.project.steps.whatif import WHATIF
from workbench.study import Study
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import predict_outcome
from workbench.whatif.response_curves import compute_input_range, compute_response_curves
from workbench.whatif.sensitivity import SensitivityAnalysis

MOVES, PEER_MOVES = 100, 20


def _build_drag(move: Callable[[float], object], move_count: int) -> Work:
    def drag() -> None:
        for fraction in 0.5 + 0.25 * np.sin(np.arange(move_count) / 3 + 1):
            move(fraction)
            for _ in range(2):  # New text asks for a layout, which asks for painting.
                QApplication.processEvents()

    return drag


def _build_pyqtgraph_drag(
    case: WhatIfCase, analysis: SensitivityAnalysis, visible_inputs: list[int], dragged: int
) -> Work:
    view, outputs, items = pg.GraphicsLayoutWidget(), list(range(len(case.effects.outputs))), {}
    for line in range(len(visible_inputs)):
        for output in outputs:
            plot = view.addPlot(line, output)
            level, low, high = (plot.plot() for _ in range(3))
            plot.addItem(pg.FillBetweenItem(low, high, "#0072B260"))
            items[line, output] = level, low, high, plot.plot(pen=None, symbol="o", symbolSize=2)
    view.resize(640, 90 * len(visible_inputs))

    def move_slider(fraction: float) -> None:
        view.show()
        moved = case.move_inputs(
            {dragged: np.interp(fraction, [0, 1], compute_input_range(case, dragged))}
        )
        predict_outcome(moved)
        for line, response_curves in enumerate(
            compute_response_curves(moved, analysis, visible_inputs, outputs)
        ):
            for output in outputs:
                *lines, measured = items[line, output]
                for item, y in zip(
                    lines,
                    (response_curves.level, response_curves.low, response_curves.high),
                    strict=True,
                ):
                    item.setData(response_curves.x, y[:, output])
                measured.setData(response_curves.measured_x, response_curves.measured_y[:, output])

    _build_drag(move_slider, 1)()
    return _build_drag(move_slider, PEER_MOVES)


def build_slider_case(size: float, directory: Path) -> Case:
    study, driver = Study.open(ensure_project(size, directory)), OffscreenWindow()
    driver.session.set_study(study)
    panel = driver.window.open_panel("What-if")
    driver.wait_for_jobs()
    rows, dragged = panel.slider_page.rows, panel.case.input_names.index("Load")
    handle = next(row.slider for row in rows if row.input_index == dragged)

    def prepare_peer() -> Work:
        driver.window.hide()
        return _build_pyqtgraph_drag(
            panel.case, study.now[WHATIF], [row.input_index for row in rows], dragged
        )

    return Case(
        f"What-if panel: {MOVES} movements of the load's slider",
        _build_drag(lambda fraction: handle.setValue(round(fraction * handle.maximum())), MOVES),
        Peer(f"pyqtgraph's plots ({PEER_MOVES} movements)", prepare_peer, PEER_MOVES / MOVES),
    )
