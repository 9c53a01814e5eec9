"""Simulated plants whose true response is known, for the samples, tests and benchmarks."""

from collections.abc import Callable

from workbench.plants import campaign_boiler, cfb_boiler, coal_boiler, flame_camera, steel_mill_gas
from workbench.plants.history import History

#: The samples, by the name that a study file's `simulate` key takes.
SAMPLES: dict[str, Callable[[], History]] = {
    "coal-boiler": coal_boiler.simulate_history,
    "cfb-boiler": cfb_boiler.simulate_history,
    "steel-mill-gas": steel_mill_gas.simulate_history,
    "flame-camera": flame_camera.simulate_history,
    "test-campaign": campaign_boiler.simulate_history,
}
