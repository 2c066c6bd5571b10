"""The code in the README and the manual runs, and their links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from encexplorer.encoders import counts, registry
from tests.encoders import test_examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@every_page
def test_the_code_runs(page, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "sample_datasets", tmp_path / "sample_datasets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for command in re.findall(r"^encexplorer ([a-z].*)", code.replace("\\\n", ""), re.M):
            ran = cli(*shlex.split(command, comments=True))
            assert ran.status == 0, f"{command}: {ran.err}"


@every_page
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_encoder_in_the_contributing_guide_works():
    (_, rule), (_, example) = blocks(ROOT / "CONTRIBUTING.md")
    try:
        exec(rule, vars(counts) | {"np": np})
        exec(example, dict(vars(test_examples)))
        test_examples.test_example("log_count")
    finally:
        registry.ENCODERS.pop("log_count", None)
        test_examples.EXAMPLES.pop("log_count", None)
