"""The trial's section of the report."""

from datetime import datetime

from tests.fixtures.trial import build_trial_settings, create_trial_study
from workbench.project.steps.trial import TRIAL
from workbench.study import Study
from workbench.views import trial as section


def test_a_trial_is_saved_and_reported(tmp_path):
    assert TRIAL not in create_trial_study().steps
    middle = datetime(2026, 1, 7, 2)
    study = create_trial_study(
        trial=build_trial_settings([("2026-01-06 09:20", middle)], [(middle, "2026-01-07")])
    )
    study.now.run(TRIAL)
    study.save(tmp_path / "a.cwb")
    study.write_study_file(tmp_path / "a.toml")
    assert Study.open(tmp_path / "a.cwb").now.has_result(TRIAL)
    assert section.summarise_trial(Study.open(tmp_path / "a.cwb").now).startswith(
        "At equal conditions, NOx fell by"
    )
    assert section.build_changes_table(study.now).rows[0][:2] == ["NOx", "Fell: better"]
    study.write_report(tmp_path / "a.xlsx")
