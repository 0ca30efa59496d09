import re

from ordiflow.resources import PACKAGE, REPORTS


def test_the_bibliography_holds_exactly_the_works_that_can_be_cited():
    sources = [
        path.read_text() for part in ("catalogue", "report") for path in (PACKAGE / part).rglob("*.py")
    ]
    cited = set(re.findall(r'"([a-z]+(?:19|20)\d\d)"', "".join(sources)))
    held = re.findall(r"^@\w+\{(\w+),", (REPORTS / "references.bib").read_text(), flags=re.MULTILINE)
    assert held == sorted(cited)
