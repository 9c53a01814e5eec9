import numpy as np
import pytest

from workbench.models.diagnostics import diagnose_output
from workbench.models.training import train_models


@pytest.mark.parametrize("split", ["later", "random"])
@pytest.mark.parametrize("case", ["normal", "drifting", "no set-point effect"])
def test_diagnosis_finds_the_simulated_cause(
    split, case, make_model_rows, model_tags, small_model_settings
):
    rows = make_model_rows()
    if case == "drifting":
        rows["NOx"] += 15 * (np.arange(len(rows)) >= 960)
    elif case == "no set-point effect":
        rows["Air"] = rows["Air"].to_numpy()[::-1]
    settings = small_model_settings.changed(kinds=["idelm"], split=split)
    models = train_models(rows, model_tags.changed("CO", role="unused"), settings)
    diagnosis = diagnose_output(models, "NOx", settings)
    assert diagnosis.is_drift_dominated == (case == "drifting" and split == "later")
    assert diagnosis.has_weak_inputs == (case == "no set-point effect")
    assert diagnosis.mae == pytest.approx(models.groups[0].output_models["NOx"].selected_score.mae)
