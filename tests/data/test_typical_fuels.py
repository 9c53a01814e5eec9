"""The typical fuel analyses."""

import pytest

from workbench.data.combustion.typical_fuels import build_typical_fuels


def test_every_analysis_totals_100():
    for name, properties in build_typical_fuels().items():
        total = sum(value for key, value in properties.items() if key not in ("hhv", "lhv"))
        assert total == pytest.approx(100), name


def test_light_oil_has_its_customary_heating_values():
    oil = build_typical_fuels()["Light fuel oil"]
    assert (oil["hhv"], oil["lhv"]) == pytest.approx((45.4, 42.6), rel=0.02)
