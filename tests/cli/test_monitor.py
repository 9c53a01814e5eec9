"""The `issue` and `monitor` commands."""

import pandas as pd
import pytest

from workbench.study import Study


def test_messy_exports_give_the_clean_rows_days(tuned_study, departure_month, run_cli, tmp_path):
    rows, _, name, start = departure_month
    rows = rows[: 15 * 288]
    expected = tuned_study.monitor(rows)
    tuned_study.edit(revisions=())
    tuned_study.save(project := tmp_path / "unit.cwb")
    first, second, out = (tmp_path / f"{stem}.csv" for stem in ("first", "second", "days"))
    rows[:2500].rename(columns=str.upper).to_csv(first, na_rep="Bad Input")
    rows[2400:][::-1].to_csv(second, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")

    status, output = run_cli("monitor", project, second, first, "--out", out)
    assert status == 0 and "have not been issued" in output
    assert f"Restore {name} to its curve: it left on {start:%Y-%m-%d}" in output
    days = pd.read_csv(out)
    assert days.pop("Time").tolist() == expected.pop("Time").dt.strftime("%Y-%m-%d").tolist()
    assert list(days) == [*(f"Damper {n} adherence" for n in "1234"), "NOx lost", "Efficiency lost"]
    assert days.to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)

    assert run_cli("issue", project, "--name", "=Spring", "--date", "2026-02-04")[0] == 0
    assert [each.name for each in Study.open(project).recipe.revisions] == ["=Spring"]
    status, output = run_cli(
        "monitor", project, first, "--out", out, "--report", tmp_path / "r.xlsx"
    )
    assert status == 0 and 'Revision 1, "=Spring"' in output and "Keep the curves" in output
    assert "Monitor by day" in pd.read_excel(tmp_path / "r.xlsx", None, engine="openpyxl")
    assert "which is an input file" in run_cli("monitor", project, first, "--out", first)[1]
