"""Times each feature beside its peer, and prints the table of docs/speed.md as it goes.

    python benchmarks/speed.py                        all, in about twelve minutes
    python benchmarks/speed.py import som --sizes 1   some features, at the papers' sizes
    python benchmarks/speed.py study --ways command --sizes 10

Each row is measured in a process of its own, on simulated data. It exits with 1 if a row fails.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import INTERFACES, ROWS, SIZES, Row
from benchmarks.timing.case import Measurement, measure_case
from workbench.core.mapreduce import THREAD_COUNT

COLUMN_NAMES = ("Work", "Through", "Time", "Peak memory", "Peer", "Its time", "Ratio", "Goal")
METHOD = f"""
Both sides have {THREAD_COUNT} threads. Work of under three seconds is timed by the best of
2 to 30 runs. The ratio is the peer's time over ours. Where a part of the peer's work is named,
only that was timed, and scaled. Peak memory is our whole process's, with its libraries and data.
Commands include starting Python; a panel's time is one run, until its result is drawn.
Goals are set at the papers' sizes; other sizes that fall short of them are marked "below"."""
#: Seconds after which a row counts as hung.
ROW_TIMEOUT_SECONDS = 600
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parse_arguments() -> argparse.Namespace:
    features = [*dict.fromkeys(row.feature for row in ROWS), "window"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("features", nargs="*", help=", ".join(features))
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=float,
        choices=SIZES,
        help="multiples of the papers' sizes (default: all through Python, 1 in other ways)",
    )
    parser.add_argument("--ways", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs between runs")
    parser.add_argument("--row", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.features) - set(features):
        parser.error(f"no feature {', '.join(unknown)}: choose from {', '.join(features)}")
    arguments.features = arguments.features or features
    return arguments


def format_duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.2g} ms".replace("1e+02", "100")
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"


def format_row(row: Row, size: float, measurement: Measurement) -> str:
    ratio = measurement.peer_seconds and measurement.peer_seconds / measurement.seconds
    goal = (
        f"{row.min_ratio:.2g}×"
        if row.min_ratio
        else format_duration(row.max_seconds)
        if row.max_seconds
        else ""
    )
    missed = (ratio or 0) < row.min_ratio or 0 < row.max_seconds < measurement.seconds
    verdict = "met" if not missed else "**MISSED**" if size == 1 else "below"
    cells = (
        measurement.description,
        row.interface,
        format_duration(measurement.seconds),
        f"{measurement.peak / 1e6:,.0f} MB",
        measurement.peer,
        format_duration(measurement.peer_seconds) if ratio else "",
        f"{ratio:,.{0 if ratio >= 10 else 1}f}" if ratio else "",
        goal and f"{goal}: {verdict}",
    )
    return f"| {' | '.join(cells)} |"


def measure_in_subprocess(
    row: int, size: float, directory: Path, environment: dict[str, str]
) -> Measurement | None:
    """One row, measured in a process of its own. If that fails, its errors go to ours."""
    command_line = [
        sys.executable,
        __file__,
        "--row",
        str(row),
        "--sizes",
        str(size),
        "--keep",
        directory,
    ]
    try:
        output = subprocess.run(
            command_line,
            env=environment,
            capture_output=True,
            check=True,
            timeout=ROW_TIMEOUT_SECONDS,
        ).stdout
    except subprocess.SubprocessError as error:
        print(error, (error.stderr or b"").decode(errors="replace"), file=sys.stderr)
        return None
    return Measurement(*json.loads(output.splitlines()[-1]))


def print_table(arguments: argparse.Namespace, directory: Path) -> bool:
    """Whether every row ran."""
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(THREAD_COUNT))
    environment |= {"WORKBENCH_HOME": str(directory / "home"), "QT_QPA_PLATFORM": "offscreen"}
    print(f"| {' | '.join(COLUMN_NAMES)} |\n|---|---|--:|--:|---|--:|--:|---|", flush=True)
    succeeded = True
    for index, row in enumerate(ROWS):
        is_selected = row.feature in arguments.features and row.interface in arguments.ways
        sizes = arguments.sizes or (SIZES if row.interface == "Python" else [1])
        for size in [size for size in sizes if is_selected and size in row.sizes]:
            measurement = measure_in_subprocess(index, size, directory, environment)
            failed = f"| {row.case} × {size:g} | {row.interface} | | | | | | **FAILED** |"
            print(format_row(row, size, measurement) if measurement else failed, flush=True)
            succeeded &= bool(measurement)
    print(METHOD, end="\n\n", flush=True)
    if "window" in arguments.features and "window" in arguments.ways:
        script = Path(__file__).with_name("window.py")
        succeeded &= not subprocess.run([sys.executable, script], env=environment).returncode
    return succeeded


def main() -> None:
    arguments = parse_arguments()
    if arguments.row is not None:
        module, function = ROWS[arguments.row].case.split(".")
        case = getattr(import_module(f"benchmarks.timing.{module}"), function)(
            arguments.sizes[0], arguments.keep
        )
        print(json.dumps(measure_case(case)))
        return
    sys.stdout.reconfigure(encoding="utf-8")
    with TemporaryDirectory() as temporary_directory:
        directory = (arguments.keep or Path(temporary_directory)).absolute()
        directory.mkdir(parents=True, exist_ok=True)
        start, succeeded = time.perf_counter(), print_table(arguments, directory)
    print(f"The run took {(time.perf_counter() - start) / 60:.1f} minutes.", file=sys.stderr)
    sys.exit(not succeeded)


if __name__ == "__main__":
    main()
