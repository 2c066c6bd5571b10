"""Install the project outside the checkout, from a wheel and from a git URL, and use it.

    python -m tests.check_installed

The git URL installs the last commit, not the working tree. The dependencies are installed once,
from what the wheel declares; the project is removed between the two.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

from tests.browser.harness import ROOT, Visitor, chromium, running_app

PAGES = ("Data", "Encode", "Diagnose", "Compare", "Scorecard", "Export", "Monitor", "Learn")


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(requirement, folder, browser):
    uv, python, program = find_uv_bin(), folder / "bin/python", folder / "bin/encexplorer"
    run(uv, "pip", "install", "--quiet", "--python", python, requirement, cwd=folder)

    (samples,) = folder.glob("lib/*/site-packages/encexplorer/_app/sample_datasets")
    expected = {path.name for path in (ROOT / "sample_datasets").iterdir()}
    assert {path.name for path in samples.iterdir()} == expected

    table = folder / "table.csv"
    table.write_text("colour,y\n" + "red,1\nblue,0\n" * 100)
    compare = ("compare", table, "--target", "y", "--encoders", "one_hot", "--json")
    results = json.loads(run(program, *compare, cwd=folder))["results"]
    assert {row["name"]: row["mean"] for row in results}["one_hot"] == 1.0

    with running_app([program, "--port"], env={"PYTHONPATH": ""}, cwd=folder) as server:
        visitor = Visitor(browser, server.url).open()
        assert "1,000 rows" in visitor.sidebar.inner_text()
        for title in PAGES:
            assert "went wrong" not in visitor.go(title).text(), title
        visitor.leave()
        assert "Traceback" not in server.log(), server.log()
    run(uv, "pip", "uninstall", "--quiet", "--python", python, "encexplorer", cwd=folder)
    assert not samples.exists()
    print(f"Works when installed from {requirement}")


def main(scratch):
    # By way of the source archive, so that a file missing from either is noticed.
    run(find_uv_bin(), "build", "--quiet", "--out-dir", scratch / "dist", cwd=ROOT)
    (wheel,) = (scratch / "dist").glob("*.whl")
    folder = scratch / "installed"
    run(find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder, cwd=scratch)
    with chromium() as browser:
        for requirement in (wheel, f"git+{ROOT.as_uri()}"):
            check(requirement, folder, browser)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
