"""The names that the root package exports."""

import subprocess
import sys

import workbench
from workbench.study import Study


def test_each_public_name_resolves_to_its_definition():
    assert workbench.Study is Study
    assert [getattr(workbench, name).__name__ for name in workbench.__all__] == workbench.__all__
    assert set(workbench.__all__) <= set(dir(workbench))
    assert not hasattr(workbench, "Studies")


def test_importing_the_root_package_imports_no_submodule():
    code = "import sys, workbench; print(*(name for name in sys.modules if 'workbench.' in name))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
