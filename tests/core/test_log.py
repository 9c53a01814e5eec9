"""The log of unexpected errors."""

from workbench.core import log


def test_the_log_rotates_and_survives_a_folder_that_cannot_be_made(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path))
    monkeypatch.setattr(log, "MAX_BYTES", 500)
    for count in range(30):
        log.log_unexpected_error(ValueError(f"SO₂ {count}"))
    assert len(list(log.get_log_path().parent.iterdir())) == log.BACKUP_COUNT + 1
    assert "SO₂ 29" in log.get_log_path().read_text("utf-8")
    monkeypatch.setenv("WORKBENCH_HOME", str(log.get_log_path()))
    assert "KeyError" in log.log_unexpected_error(KeyError())
    assert capsys.readouterr().err == ""
