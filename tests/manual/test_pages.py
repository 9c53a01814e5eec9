import re
import runpy

import pytest

from tests.manual.pages import DOCS, FENCE, PAGES, ROOT, read_prose
from workbench.gui.manual.page import render_html


def test_the_reference_lists_todays_settings():
    written = runpy.run_path(DOCS / "reference.py")["build_page"]()
    assert (DOCS / "study-file.md").read_text("utf-8") == written, "Run docs/reference.py"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_prose(page)):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not heading or f'<a name="{heading}">' in render_html(target), f"{name}#{heading}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\| \[[^]]+\]\(docs/(.+?)\) \|", read_prose(ROOT / "README.md"))
    assert sorted(listed) == sorted(page.name for page in DOCS.glob("*.md"))


def test_every_block_is_of_a_kind_that_is_run():
    kinds = {(p.name, kind) for p in PAGES for kind, _ in FENCE.findall(p.read_text("utf-8"))}
    others = {each for each in kinds if each[1] not in ("", "sh", "python", "toml")}
    # Not run: Dask's own TLS settings, and the formula of the effects model.
    assert others <= {("cluster.md", "yaml"), ("advice.md", "text")}
