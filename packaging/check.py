"""Installs the build in a fresh wine prefix, tests it, and uninstalls it."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from zipfile import is_zipfile

from build import DEFAULT_OUTPUT_DIRECTORY, INSTALLER, NAME, build_installer
from environment import PACKAGING_DIRECTORY, ROOT
from windows import open_windows_environment, run_process, start_process, to_windows_path

CLASSES_KEY = r"HKCU\Software\Classes"
WINDOW_TIMEOUT_SECONDS = 180


class InstallationCheck:
    """The checks of one build. Each depends on the state that the previous one leaves."""

    def __init__(self, output_directory: Path) -> None:
        self.output_directory, self.check_directory = output_directory, output_directory / "check"
        self.python = output_directory / "work/python/python.exe"
        self.inputs_command = (self.python, "-B", PACKAGING_DIRECTORY / "check_inputs.py")
        self.drive = self.check_directory / "wine/drive_c"
        self.install_directory = self.drive / "锅炉 软件" / NAME
        self.data_directory = self.drive / "三号 机组"
        self.project = self.data_directory / "结果/project.cwb"

    def check_upgrade(self) -> None:
        """Install over a dummy earlier version, with .cwb associated with another program."""
        run_process("reg", "add", rf"{CLASSES_KEY}\.cwb", "/ve", "/d", "Other.Program", "/f")
        earlier = self.check_directory / "earlier"
        (earlier / "_internal").mkdir(parents=True)
        (earlier / "_internal/obsolete.dll").write_text("old")
        icon = self.output_directory / "work/freezing/workbench/icon.ico"
        build_installer(earlier, self.check_directory / "earlier.exe", icon, quick=True)
        self.run_installer(
            self.check_directory / "earlier.exe", f"/D={to_windows_path(self.install_directory)}"
        )
        assert_check(
            "an earlier version installs",
            (self.install_directory / "_internal/obsolete.dll").exists(),
        )
        self.run_installer(self.output_directory / INSTALLER)
        assert_check("the upgrade leaves exactly the new files", self.matches_build())
        assert_check("there is a Start menu entry", any(self.drive.rglob(f"{NAME}.lnk")))

    def check_commands(self) -> None:
        """Run the console commands on files with non-ASCII paths."""
        self.data_directory.mkdir()
        run_process(
            *self.inputs_command, "files", cwd=self.data_directory, PYTHONPATH=to_windows_path(ROOT)
        )
        assert_check("self-test passes", "Self-test passed" in self.run_workbench("self-test"))
        sample = self.install_directory / "_internal/projects/coal-boiler/study.toml"
        self.run_workbench("run", sample, "--out", self.project.parent)
        written = {path.name for path in self.project.parent.iterdir()}
        assert_check(
            "a sample runs", written >= {"project.cwb", "report.pdf", "report.docx", "tables.xlsx"}
        )
        (advice_path := self.data_directory / "建议.csv").write_text("An earlier version")
        self.run_workbench("advise", self.project, "工况.csv", "--out", advice_path.name)
        advice = advice_path.read_text("utf-8").splitlines()
        assert_check(
            "advice on GBK rows replaces an existing file",
            len(advice) == 6 and "NOx change" in advice[0],
        )
        assert_check("a large CSV is read", "500,000" in self.run_workbench("inspect", "large.csv"))

    def check_videos(self) -> None:
        """Read each codec, and check that the two executables keep separate Numba caches."""
        videos = sorted(self.data_directory.glob("*.mkv"))
        windowed_command = (self.install_directory / f"{NAME}.exe", "flame", "features", videos[0])
        # This fills the windowed program's Numba cache. `self-test` filled the console program's.
        run_process(*windowed_command, "--out", "windowed.csv", cwd=self.data_directory)
        cache_names = {path.parents[1].name for path in (self.drive / "users").rglob("*.nbi")}
        assert_check("each executable has a Numba cache", cache_names == {NAME, "workbench"})
        for video in videos:
            features = video.with_suffix(".csv")
            output = self.run_workbench(
                "flame", "features", video, "--out", features, NUMBA_DEBUG_CACHE="1"
            )
            assert_check(f"{video.name} is read", features.read_text("utf-8").count("\n") == 9)
            assert_check(
                "nothing is compiled again", "data loaded" in output and "saved" not in output
            )

    def check_cluster(self) -> None:
        """Run a study on a loopback cluster."""
        with start_process(
            *self.inputs_command, "cluster", PYTHONPATH=to_windows_path(ROOT)
        ) as cluster:
            try:
                address = next(
                    (line.strip() for line in cluster.stdout if line.startswith("tcp://")), ""
                )
                assert_check("a cluster starts", bool(address))
                self.run_workbench(
                    "run", "study.toml", "--out", "distributed", "--cluster", address
                )
            finally:
                cluster.kill()
        assert_check(
            "a study runs on a cluster", (self.data_directory / "distributed/project.cwb").exists()
        )

    def check_locked_file(self) -> None:
        """Write to a file that another process has open. Python locks it as Excel does."""
        locked = self.project.with_name("tables.xlsx")
        before = locked.read_bytes()
        lock_script = (
            "import subprocess, sys; file = open(sys.argv[1]); subprocess.call(sys.argv[2:])"
        )
        command = (
            self.install_directory / "workbench.exe",
            "predict",
            self.project,
            "工况.csv",
            "--out",
            locked,
        )
        output = run_process(
            self.python, "-c", lock_script, locked, *command, cwd=self.data_directory
        )
        assert_check(
            "a file that is open elsewhere is named and kept",
            locked.name in output and "such as Excel" in output and locked.read_bytes() == before,
        )
        new_version = locked.with_stem("tables (2)")
        # Our temporary files start with a dot. Wine's ReplaceFileW leaks its own, named rf*.tmp.
        assert_check(
            "the new version is saved beside it",
            new_version.name in output
            and is_zipfile(new_version)
            and not any(locked.parent.glob(".*.tmp")),
        )

    def check_window(self) -> None:
        """Open a project by its file association, and take screenshots."""
        # Windows merges the user's file types with the machine's. Wine reads the machine's only.
        run_process("reg", "copy", CLASSES_KEY, r"HKLM\Software\Classes", "/s", "/f")
        # Only a window manager can maximise a window. It exits with the X server.
        subprocess.Popen(["openbox"], stderr=subprocess.DEVNULL)
        start_process("start", self.project)
        window = wait_for_window("a .cwb file opens in the window", f"^project.*{NAME}")
        self.take_screenshot("project")
        run_xdotool("windowactivate", "--sync", window, "key", "F1")
        wait_for_window("F1 opens the manual", "^Manual")
        self.take_screenshot("help")
        assert_check(
            "Setup refuses while the program runs",
            self.run_installer(self.output_directory / INSTALLER) == 2,
        )
        run_process("taskkill", "/f", "/im", f"{NAME}.exe")
        assert_check("nothing was written in the program's folder", self.matches_build())

    def check_uninstall(self) -> None:
        """Uninstall, and check that only the user's projects remain."""
        user_files = [
            self.install_directory / "mine.cwb",
            self.install_directory / "_internal/projects/coal-boiler/我的.cwb",
        ]
        for path in user_files:
            shutil.copy(self.project, path)
        # Run from a copy, as it would copy itself, but so that we can wait for it.
        copy = Path(shutil.copy(self.install_directory / "Uninstall.exe", self.check_directory))
        self.run_installer(copy, f"_?={to_windows_path(self.install_directory)}")
        assert_check("only projects are left", get_file_sizes(self.install_directory).keys() == {
            path.relative_to(self.install_directory) for path in user_files
        })  # fmt: skip
        assert_check("the Start menu entry is gone", not any(self.drive.rglob(f"{NAME}.lnk")))
        assert_check("the cache is gone", not any((self.drive / "users").rglob("*.nbi")))
        run_process("reg", "export", r"HKCU\Software", self.check_directory / "left.reg")
        registry_dump = (self.check_directory / "left.reg").read_text("utf-16")
        assert_check(
            ".cwb is given back",
            "Other.Program" in registry_dump and "CombustionWork" not in registry_dump,
        )

    def run_workbench(self, *arguments: str | Path, **variables: str) -> str:
        """Run the installed console program with `arguments`, and return its output."""
        return run_process(
            self.install_directory / "workbench.exe",
            *arguments,
            cwd=self.data_directory,
            **variables,
        )

    def run_installer(self, program: Path, directory_option: str = "") -> int:
        """Run `program` silently, and return its exit status.

        NSIS takes `directory_option` unquoted. Wine would add quotes, so Python starts it.
        """
        call = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1]))"
        return start_process(
            self.python, "-c", call, f'"{to_windows_path(program)}" /S {directory_option}'
        ).wait()

    def matches_build(self) -> bool:
        """Return whether the installed files have the names and sizes of the built ones."""
        installed = get_file_sizes(self.install_directory)
        return bool(installed.pop(Path("Uninstall.exe"))) and installed == get_file_sizes(
            self.output_directory / NAME
        )

    def take_screenshot(self, name: str) -> None:
        """Save the screen as `name`.png, after waiting for the window to draw."""
        time.sleep(8)
        subprocess.check_call(["import", "-window", "root", self.check_directory / f"{name}.png"])


def get_file_sizes(directory: Path) -> dict[Path, int]:
    """Return the size of each file under `directory`, by relative path."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): path.stat().st_size for path in files}


def run_xdotool(*arguments: str) -> str:
    """Run xdotool with `arguments`, and return its output."""
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout


def wait_for_window(description: str, title: str) -> str:
    """Return the id of a window that matches `title`, or fail the check `description`."""
    deadline = time.monotonic() + WINDOW_TIMEOUT_SECONDS
    while (
        not (window_ids := run_xdotool("search", "--name", title).split())
        and time.monotonic() < deadline
    ):
        time.sleep(1)
    assert_check(description, bool(window_ids))
    return window_ids[0]


def assert_check(description: str, passed: bool) -> None:
    """Print the result of the check `description`, and exit unless it `passed`."""
    if not passed:
        sys.exit(f"FAILED  {description}")
    print(f"PASSED  {description}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=DEFAULT_OUTPUT_DIRECTORY, help="the build's output directory"
    )
    installation = InstallationCheck(parser.parse_args().out.resolve())
    os.environ.pop("WORKBENCH_HOME", None)
    shutil.rmtree(installation.check_directory, ignore_errors=True)
    with open_windows_environment(
        installation.drive.parent, installation.output_directory / "work"
    ):
        for stage in (
            installation.check_upgrade,
            installation.check_commands,
            installation.check_locked_file,
            installation.check_videos,
            installation.check_cluster,
            installation.check_window,
            installation.check_uninstall,
        ):
            stage()
    print(f"All checks passed. Now look at the screenshots in {installation.check_directory}.")
