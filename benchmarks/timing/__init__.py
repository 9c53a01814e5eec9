"""The rows of the speed table. `benchmarks/speed.py` runs them."""

from typing import NamedTuple

SIZES = (0.1, 1, 10)
INTERFACES = ("Python", "command", "window")


class Row(NamedTuple):
    feature: str
    interface: str
    #: `module.function` in this package, which builds the `Case` from a size and a directory.
    case: str
    #: The goal: a multiple of the peer's speed, or a time limit.
    min_ratio: float = 0
    max_seconds: float = 0
    sizes: tuple[float, ...] = SIZES


ROWS = [
    Row("study", "Python", "studies.build_engine_case", 1),
    Row("study", "command", "studies.build_command_case", 1),
    Row("study", "window", "studies.build_window_case", 1),
    Row("start", "command", "studies.build_startup_case", sizes=(1,)),
    Row("import", "Python", "importing.build_plain_case"),
    Row("import", "Python", "importing.build_status_text_case", sizes=(1,)),
    Row("import", "Python", "importing.build_german_case", sizes=(1,)),
    Row("import", "command", "importing.build_inspect_case", 1 / 1.4),
    Row("import", "window", "importing.build_window_case"),
    Row("cleaning", "Python", "importing.build_cleaning_case"),
    Row("cleaning", "window", "panels.build_cleaning_case"),
    Row("som", "Python", "som_training.build_som_case", 75),
    Row("som", "window", "panels.build_states_case"),
    Row("idelm", "Python", "learning.build_fit_case", 2),
    Row("grid", "Python", "learning.build_grid_case", 12),
    Row("grid", "window", "panels.build_idelm_grid_case"),
    Row("forest", "Python", "learning.build_single_row_forest_case", 2, sizes=(1,)),
    Row("forest", "Python", "learning.build_forest_case", 2),
    Row("forest", "command", "studies.build_predict_case"),
    Row("cp", "Python", "learning.build_cp_search_case", 5),
    Row("cp", "window", "panels.build_cart_search_case"),
    Row("pso", "Python", "searching.build_pso_case", 2),
    Row("pso", "command", "studies.build_advise_case"),
    Row("pso", "window", "panels.build_pso_case"),
    Row("mmtlbo", "Python", "searching.build_mmtlbo_case", 2),
    Row("mmtlbo", "window", "panels.build_mmtlbo_case"),
    Row("whatif", "window", "sliding.build_slider_case", max_seconds=3, sizes=(1,)),
    Row("flame", "Python", "flame_features.build_engine_case", 5),
    Row("flame", "command", "flame_features.build_command_case"),
    Row("flame", "window", "flame_features.build_window_case", sizes=(1,)),
]
