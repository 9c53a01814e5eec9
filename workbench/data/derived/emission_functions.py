"""The built-in calculations that convert emissions to a permit's basis."""

from dataclasses import replace

from workbench.data.combustion import emissions
from workbench.data.derived.function import Function, Parameter

ELEMENTS = tuple(
    Parameter(name, name.capitalize(), "% by mass", valid_range=(0, maximum), is_fuel_property=True)
    for name, maximum in [
        ("carbon", 100), ("hydrogen", 26), ("oxygen", 60), ("nitrogen", 20), ("sulphur", 15),
    ]
)  # fmt: skip
HHV = Parameter("hhv", "Higher heating value", "MJ/kg", valid_range=(2, 60), is_fuel_property=True)
O2 = Parameter("o2", "Flue-gas O₂", "%", valid_range=(0, 20.5))
DRY_O2 = replace(O2, label="Flue-gas O₂, dry")
PPM = Parameter("ppm", "Reading", "ppm")
MOLAR_MASS = Parameter(
    "molar_mass", "Gas", "g/mol", valid_range=(2, 300), presets=emissions.MOLAR_MASSES
)
REFERENCE_O2 = Parameter(
    "reference",
    "Reference O₂",
    "%",
    valid_range=(0, 20),
    presets={"Gas and oil": 3, "Solid fuel": 6, "Waste": 11, "Gas turbines": 15},
)
SAMPLE_WATER = tuple(
    Parameter(name, f"Water in the {sample}", "%", 0, (0, 60), {"Dry sample": 0})
    for name, sample in [("h2o", "reading's sample"), ("o2_h2o", "O₂ sample")]
)
F_FACTORS = {"Natural gas": 8710, "Oil": 9190, "Bituminous coal": 9780, "Lignite": 9860}

EMISSION_FUNCTIONS = [
    Function(
        "corrected_mg_per_nm3",
        "From ppm, wet or dry, to dry mg/Nm³ (0 °C) at the reference O₂. Do not use it on a "
        "tag that the analyser has already corrected.",
        (PPM, MOLAR_MASS, O2, REFERENCE_O2, *SAMPLE_WATER),
        emissions.compute_corrected_mg_per_nm3,
        title="Emission in mg/Nm³ at reference O₂",
        unit="mg/Nm³",
    ),
    Function(
        "lb_per_mmbtu",
        "From ppm, wet or dry, to pounds for each million Btu of higher heating value.",
        (
            PPM,
            MOLAR_MASS,
            O2,
            Parameter("fd", "Dry F factor", "dscf/MMBtu", None, (4000, 30_000), F_FACTORS),
            *SAMPLE_WATER,
        ),
        emissions.compute_lb_per_mmbtu,
        title="Emission in lb/MMBtu",
        unit="lb/MMBtu",
    ),
    Function(
        "at_reference_o2",
        "Takes out the dilution by excess air, so that advice cannot win by adding air. The "
        "result keeps the reading's unit.",
        (
            Parameter("value", "Reading, dry"),
            DRY_O2,
            REFERENCE_O2,
            Parameter(
                "air_o2", "O₂ in air", "%", 21, (20.5, 21), {"Europe, China": 21, "US": 20.9}
            ),
        ),
        emissions.correct_to_reference_o2,
        title="Correction to reference O₂",
    ),
    Function(
        "dry",
        "A wet reading, of O₂ or any other gas, on the dry basis. It keeps its unit.",
        (
            Parameter("wet", "Reading, wet"),
            Parameter("h2o", "Water in the flue gas", "%", valid_range=(0, 60)),
        ),
        emissions.convert_to_dry_basis,
        title="Wet to dry",
    ),
    Function(
        "mg_per_nm3",
        "From ppm to mg/Nm³ at 0 °C and 101.325 kPa, with no other correction.",
        (PPM, MOLAR_MASS),
        emissions.convert_ppm_to_mg_per_nm3,
        title="ppm to mg/Nm³",
        unit="mg/Nm³",
    ),
    Function(
        "f_factor",
        "The dry F factor, for lb/MMBtu. The analysis and the heating value must share a basis.",
        (*ELEMENTS, HHV),
        emissions.compute_f_factor,
        title="F factor from a fuel analysis",
        unit="dscf/MMBtu",
    ),
]
