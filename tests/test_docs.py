import re
import runpy
import shlex
import shutil

import pytest
from projects import Project
from reference import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "reference.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_first_study_runs_as_written(tmp_path):
    shutil.copytree(ROOT / "data" / "dune", tmp_path, dirs_exist_ok=True)
    project = Project(tmp_path)
    for language, text in blocks(ROOT / "docs" / "first-study.md"):
        if language == "yaml":
            (tmp_path / "config.yaml").write_text(text)
        for line in text.splitlines() if language == "sh" else []:
            project.call(*shlex.split(line))
    assert "Dune meadows" in (tmp_path / "site" / "meadows" / "report.html").read_text()

    shutil.rmtree(tmp_path / "site")
    project.edit("Dune meadows", "Other meadows")
    assert "out of date" in project.call("ordiflow", "publish", "--to", "site", status=2).stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "import ordiflow" in page.read_text()], ids=lambda page: page.name
)
def test_the_python_examples_run_as_written(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
    assert any(type(value).__module__.startswith("ordiflow") for value in names.values())
