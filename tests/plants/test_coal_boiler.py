"""The simulated coal boiler."""

import numpy as np

from workbench.plants import coal_boiler


def test_the_coal_boiler_has_the_published_size_and_realistic_data_faults():
    history = coal_boiler.simulate_history()
    true, measured = history.true, history.measured.mask(history.faults)
    assert len(true) == 25_921
    assert sum(len(names) for names, *_ in coal_boiler.SCHEDULES) == 47
    assert np.allclose(coal_boiler.compute_response(true, history.drift), true.iloc[:, -4:])
    assert true["Load"].corr(true["Mill A coal"]) > 0.9
    assert (true["Mill A outlet temperature"].diff() == 0).mean() > 0.95
    assert history.faults["NOx"].sum() > 400
    assert (
        np.argmax([measured["NOx"].diff().corr(true["NOx"].diff().shift(n)) for n in range(5)]) == 2
    )
