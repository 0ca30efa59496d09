from types import SimpleNamespace

from ordiflow.model.findings import Finding
from ordiflow.report.document import Alert, Details, Section
from ordiflow.report.sections.summary import finding_blocks

BODY = [Section(anchor.title(), [], anchor) for anchor in ("data", "ordinations-a", "diagnostics-b")]


def blocks(*findings):
    settings = {"ordinations": {"a": {}, "b": {}}, "distances": {"unifrac": {}}}
    return finding_blocks(SimpleNamespace(findings=findings, settings=settings), BODY)


def test_findings_are_ranked_told_once_and_linked_to_the_nearest_section():
    assert blocks(
        Finding("unrooted_tree", "note", "Rooted.", analysis="unifrac", kind="distances"),
        Finding("arch", "warning", "An arch.", analysis="a", kind="diagnostics"),
        Finding("arch", "warning", "An arch.", analysis="b", kind="diagnostics"),
        Finding("uneven_exclusion", "serious", "Lost."),
    ) == [
        Alert("serious", "Lost.", {"data": "Data"}),
        Alert(
            "warning",
            "Ordinations a and b: An arch.",
            {"ordinations-a": "Ordinations-A", "diagnostics-b": "Diagnostics-B"},
        ),
        Alert("note", "Rooted.", {"data": "Data"}),
    ]


def test_many_notes_fold_away_but_warnings_do_not():
    warning, folded = blocks(
        *(Finding("x", level, f"{n}.") for n, level in enumerate(["note"] * 4 + ["warning"]))
    )
    assert warning.text == "4."
    assert isinstance(folded, Details)
    assert [note.text for note in folded.blocks] == ["0.", "1.", "2.", "3."]
