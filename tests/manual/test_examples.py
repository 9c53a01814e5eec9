"""Runs every example in the README and the manual, as it is written there."""

import re
import shlex
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

from tests.manual.pages import DOCS, PAGES, ROOT, find_code_blocks, find_commands
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.economics import ECONOMICS
from workbench.project.steps.flame import FLAME
from workbench.project.steps.models import MODELS
from workbench.project.steps.monitor import MONITOR
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.states import STATE_DETAILS
from workbench.project.steps.trial import TRIAL
from workbench.project.steps.whatif import SCENARIOS
from workbench.study import Study

NOT_RUN = {
    r"(pip|apt-get) install .*": "It needs a package registry.",
    r"dask (scheduler|worker) .*": "It starts a server on the network.",
    r"python packaging/.*": "It builds or checks the Windows program.",
    r"python benchmarks/.*": "It takes minutes.",
    r"python docs/reference.py": "It rewrites a page. test_pages.py runs all but the writing.",
    r"python start.py( test| check)?|pytest .*": "It sets up, or runs, this suite.",
    r"workbench(.exe)? self-test": "test_commands.py runs it.",
}
PROGRAM = r"(workbench(\.exe)?|python start\.py) "
#: The step that shows a section of the study file at work.
STEPS = {
    "derived": CLEAN,
    "clean": CLEAN,
    "states": STATE_DETAILS,
    "models": MODELS,
    "optimise": OPTIMISE,
    "whatif": SCENARIOS,
    "curves": CURVES,
    "trial": TRIAL,
    "monitor": MONITOR,
    "burners": BURNERS,
    "flame": FLAME,
    "economics": ECONOMICS,
}
#: Where an example names one of these tags, its reader's study has given it a role.
CONDITIONS = ["O2 left", "O2 right", "Unit load", "Mill E coal", "Mill F coal"]


def collect_examples(language):
    page_blocks = [(page.name, code) for page in PAGES for code in find_code_blocks(page, language)]
    return [pytest.param(code, id=name) for name, code in page_blocks]


def is_run(command):
    return not any(re.fullmatch(pattern, command) for pattern in NOT_RUN)


def open_example_study(example):
    """The manual's study, or one of the flame camera, with the example added."""
    added = tomllib.loads(example)
    sections_by_name = tomllib.loads(Path("study.toml").read_text("utf-8"))
    if "flame" in added:
        targets = {name: {"role": "target"} for name in ("O2", "NOx")}
        sections_by_name = {
            "data": {"files": ["camera.csv"]},
            "tags": targets,
            "flame": {"epochs": 2},
        }
    elif named := [name for name in [*CONDITIONS, "XV101"] if name in example]:
        sections_by_name["data"]["files"] = ["more tags.csv"]
        sections_by_name["tags"] |= {
            name: {"role": "condition"} for name in named if name in CONDITIONS
        }
    if "burners" in added:
        sections_by_name["burners"] = {"training": {"trees": 5, "depths": [4]}}
    sections_by_name |= {
        section: sections_by_name.get(section, {}) | keys for section, keys in added.items()
    }
    Path("example.toml").write_text(tomli_w.dumps(sections_by_name), "utf-8")
    return Study.open("example.toml")


@pytest.mark.parametrize("example", collect_examples("toml"))
def test_a_study_file_example_runs(example, example_directory):
    study, sections = open_example_study(example), tomllib.loads(example)
    assert set(sections) <= {*STEPS, "data", "tags", "report", "monitor"}
    assert set(study.recipe.measured_tags) <= set(study.now.data.values)
    for step in (STEPS[section] for section in sections if section in STEPS):
        assert step in study.steps
        study.now.run(step)
    if "report" in sections:
        study.write_report("report.xlsx")
        summary = pd.read_excel("report.xlsx", header=None, engine="openpyxl")
        assert sections["report"]["plant"] in summary.to_csv()


@pytest.mark.parametrize("example", collect_examples("python"))
def test_a_python_example_runs(example, example_project, request, capsys):
    if "on_cluster" in example:
        address = request.getfixturevalue("loopback_cluster").address
        example, count = re.subn(r'on_cluster\(".*?"\)', f"on_cluster({address!r})", example)
        assert count == example.count("on_cluster(")
    exec(example, {})
    assert bool(capsys.readouterr().out) == ("print(" in example)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(is_run, find_commands(page)))], ids=lambda p: p.name
)
def test_a_pages_commands_run_in_order(page, example_project, run_cli):
    if page.name == "flame.md":
        camera = open_example_study(find_code_blocks(DOCS / "flame.md", "toml")[0])
        camera.now.run(FLAME)
        camera.save("unit3.cwb")
    for command in filter(is_run, find_commands(page)):
        assert re.match(PROGRAM, command) and "--cluster" not in command, "Add it to NOT_RUN."
        arguments = shlex.split(re.sub(PROGRAM, "", command))
        arguments = [ROOT / word if word.startswith("projects/") else word for word in arguments]
        if all(re.fullmatch(r"[a-z-]+", str(word)) for word in arguments):
            arguments.append("--help")  # The command is only named.
        status, output = run_cli(*arguments)
        assert status == 0, f"{command}: {output}"
        for written in re.findall(r"--(?:out|csv) (\S+)", command):
            assert Path(written).exists()


def test_the_scripts_that_are_not_run_exist():
    quoted = " ".join(command for page in PAGES for command in find_commands(page))
    paths = re.findall(r"(?:python|pytest) (\S+)", quoted)
    assert paths and [p for p in paths if "NAME" not in p and not (ROOT / p).exists()] == []
