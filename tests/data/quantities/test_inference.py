"""Inferred quantities. The expected values in this file are model-labelled."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.data.plant_data import PlantData
from workbench.data.quantities import guess_unit, resolve_tag
from workbench.data.tags import Tag

#: "name | unit | description", by expected quantity.
EXAMPLES = {
    "load": [
        "GrossLoad", "U3.GEN_MW", "Output|MW", "机组负荷", "Blocklast|MW",
        "10MKA01CE001|MW|Wirkleistung Generator", "Boiler load|%", "LOAD_DEMAND",
    ],
    "firing rate": ["Firing rate|%", "B-2 Firing Rate|%", "Brennerleistung|%", "Boiler master"],
    "steam flow": [
        "Main steam flow", "MS_FLOW|t/h", "主蒸汽流量", "Frischdampfmenge", "Steam|1000 lb/hr",
        "10LBA10CF001|kg/s|Frischdampf", "锅炉蒸发量", "Steam Load|1000 lb/hr",
    ],
    "fuel flow": [
        "Total coal|t/h", "Gas flow", "Heat Input|mmBtu/hr", "总给煤量", "Erdgasmenge", "NG_FLW",
        "Co-firing biomass flow|t/h", "Gasverbrauch",
        "B-2 Gas Flow Rate|m³/h",
    ],
    "burner fuel flow": ["Mill A coal|t/h", "PULV_C_COAL_FLOW", "A磨给煤量", "Coal flow A"],
    "air flow": ["PA flow", "Mill A primary air|t/h", "Sekundärluftmenge", "二次风量", "OFA|kg/s"],
    "reagent flow": ["Urea flow", "NH3 injection|kg/h", "喷氨量", "Limestone feed|t/h", "氨水流量"],
    "water flow": ["SH spray flow", "Feedwater flow", "减温水流量", "Speisewassermenge"],
    "flue gas flow": ["Flue gas flow|Nm³/h", "烟气流量", "FGR flow"],
    "flow": ["Sootblower steam flow", "FT-101", "X7|t/h"],
    "oxygen": [
        "O2", "FlueGasO2_pct", "O₂ left|%", "O2 SP", "烟气含氧量", "NOx analyser O2|%", "ExcessO2",
        "10HNA10CQ001|Vol-%|O2-Gehalt Rauchgas", "B-2 Exhaust O2|%", "Restsauerstoff", "O2SP",
    ],
    "carbon monoxide": ["CO", "CO_ppm", "CO @ 3% O2|ppm", "CO-Gehalt|mg/m³", "CO浓度", "CO|%"],
    "carbon dioxide": ["CO2|%", "Exhaust CO₂"],
    "nitrogen oxides": [
        "NOx", "StackNOx", "NOX_CORR_6%O2", "SCR inlet NOx|mg/Nm3", "NOx Rate|lb/mmBtu",
        "NOx|g/kWh", "氮氧化物浓度", "NO|ppm", "DeNOx inlet NOx", "NOxEmission",
        "NOx level", "NOx mass flow|kg/h",
    ],
    "sulphur dioxide": ["SO2", "二氧化硫"],
    "ammonia": ["NH3 slip", "NH3|ppm"],
    "opacity": ["Stack opacity|%"],
    "dust": ["Staub|mg/m³", "烟尘浓度"],
    "unburnt carbon": ["LOI|%", "Carbon in ash", "飞灰含碳量"],
    "efficiency": ["BLR_EFF|%", "Kesselwirkungsgrad", "锅炉效率", "Efficiency|%|From flue losses"],
    "equipment efficiency": ["DeNOx efficiency|%", "脱硝效率", "ID fan efficiency"],
    "heat rate": ["U3.NHR|Btu/kWh", "Net heat rate", "供电煤耗|g/kWh", "Coal consumption|g/kWh"],
    "heat loss": ["Efficiency loss|%", "Abgasverlust"],
    "temperature": [
        "Return temperature", "Supply set-point|°C", "10HNA10CT001", "TT-101", "排烟温度", "主汽温",
        "O2 probe temp", "Vorlauftemperatur", "High pressure steam temp", "T1|deg F", "X|℃",
    ],
    "pressure": [
        "Drum pressure", "Furnace draft", "Trommeldruck", "炉膛负压", "LOW TEMP SH OUT PRESS",
        "ID fan inlet|kPa", "Windbox DP",
    ],
    "position": [
        "SOFA damper 2", "Burner tilt|°", "二次风门开度", "Gas pressure control valve|%",
        "NOx port damper", "Klappenstellung", "Air flow damper position",
    ],
    "speed": ["Feeder speed|%", "Mill A classifier|rpm"],
    "current": ["ID fan amps", "磨煤机电流"],
    "level": ["Drum level|mm"],
    "power": ["Mill A load", "Aux power|MW", "FD fan|kW"],
    "heating value": ["Coal LHV|MJ/kg", "低位发热量"],
    "fuel property": ["Coal moisture|%", "Coal HGI"],
    None: [
        "X1", "AT", "O2 bias|%", "Damper bias", "NOx limit", "CO alarm", "Heat rate deviation",
        "Load rate|MW/min", "O2 sensor|mV",
        "Air fuel ratio", "Last cleaned", "No. 1 side", "Coal", "COND", "OFA",
        "Zone 4|%", "10HNA10CQ001", "Operating hours", "O2 flow|ppm", "Efficiency|kV",
    ],
}  # fmt: skip


def infer_tag(name, values=(3.1, 3.4, 2.9), role="unused", **fields):
    data = PlantData(values=pd.DataFrame({name: np.array(values, float)}))
    return resolve_tag(name, Tag(role=role, **fields), data)


@pytest.mark.parametrize("expected", EXAMPLES)
def test_quantity_from_text(expected):
    inferred = {}
    for example in EXAMPLES[expected]:
        name, unit, description = f"{example}||".split("|")[:3]
        inferred[example] = infer_tag(name, unit=unit, description=description).quantity
    assert inferred == dict.fromkeys(EXAMPLES[expected], expected)


@pytest.mark.parametrize(
    ("name", "values", "quantity", "step"),
    [
        ("Mill", [0, 1, 1], "on/off", 1),
        ("Mill", [0] * 20 + [0.4] + [1] * 20, "on/off", 1),
        ("Fan running", [0, 100, 100], "on/off", 100),
        ("Guns", [2, 4, 6], "count", 1),
        ("X", [1, 2, 3], "count", 1),
        ("X", [20, 21, 22], None, 1),
        ("X", [20, 40, 60], None, None),
        ("O2", [2, 3, 4], "oxygen", None),
        ("CO", [0, 0, 1], "carbon monoxide", None),
        ("O2", [310.5, 350.2, 420.1], None, None),
    ],
)
def test_quantity_and_step_from_values(name, values, quantity, step):
    tag = infer_tag(name, values, "adjustable")
    assert (tag.quantity, tag.step) == (quantity, step)


@pytest.mark.parametrize(
    ("name", "unit", "values", "expected"),
    [
        ("O2", "", [3.1, 3.4, 34], (-0.5, 22)),
        ("O2", "", [0.031, 0.034, 0.03], (-10, None)),
        ("Damper", "%", [40.5, 60, 373], (-10, 110)),
        ("Tilt", "%", [-60.5, 10, 60], (None, 110)),
        ("Damper", "%", [400.5, 600, 700], (None, None)),
        ("CO", "ppm", [1.5, 2, 3], (-10, None)),
        ("Stack", "deg F", [300.5, 320, 340], (-130, 4500)),
        ("Furnace draft", "Pa", [-50.5, -20, 10], (None, None)),
    ],
)
def test_default_valid_range(name, unit, values, expected):
    tag = infer_tag(name, values, unit=unit)
    assert (tag.valid_min, tag.valid_max) == expected


def test_unit_is_guessed_but_not_set():
    data = PlantData(values=pd.DataFrame(dict.fromkeys(["O2", "NOx_ppm", "NOx"], (3.1, 3.4))))
    tags = {name: resolve_tag(name, Tag(role="response"), data) for name in data.values}
    assert [guess_unit(name, tag, data) for name, tag in tags.items()] == ["%", "ppm", ""]
    assert not any(tag.unit for tag in tags.values())


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.text(min_size=1) | st.sampled_from(["O2", "CO", "Damper", "Temp", "Mill on", "Load"]),
    st.text() | st.sampled_from(["%", "ppm", "°C", "deg", "K"]),
    st.lists(st.floats(), min_size=1, max_size=6),
    st.none() | st.floats(-1e4, 1e4),
)
def test_resolving_keeps_the_users_fields_and_is_idempotent(name, unit, values, valid_min):
    data = PlantData(values=pd.DataFrame({name: values}))
    tag = Tag(role="adjustable", unit=unit, valid_min=valid_min)
    resolved = resolve_tag(name, tag, data)
    assert resolved.drop_inferred() == tag
    assert resolve_tag(name, resolved, data) == resolved
