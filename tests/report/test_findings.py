from types import SimpleNamespace

from ordiflow.model.findings import Finding
from ordiflow.report.document import Alert, Details, Section
from ordiflow.report.sections.summary import finding_blocks
from ordiflow.report.writers.spans import spans

BODY = [Section(anchor.title(), [], anchor) for anchor in ("data", "ordinations-a", "diagnostics-b")]


def blocks(*findings):
    settings = {"ordinations": {"a": {}, "b": {}}, "distances": {"unifrac": {}}}
    ordinations = {"a": SimpleNamespace(method="pcoa"), "b": SimpleNamespace(method="nmds")}
    return finding_blocks(
        SimpleNamespace(findings=findings, ordinations=ordinations, settings=settings), BODY
    )


def test_findings_are_ranked_told_once_and_linked_to_the_nearest_section():
    assert blocks(
        Finding("unrooted_tree", "note", "Rooted.", analysis="unifrac", kind="distances"),
        Finding("arch", "warning", "An arch.", analysis="a", kind="diagnostics"),
        Finding("arch", "warning", "An arch.", analysis="b", kind="diagnostics"),
        Finding("uneven_exclusion", "serious", "Lost."),
    ) == [
        Alert("serious", "Lost.", {"data": "Evidence"}),
        Alert(
            "warning",
            "PCoA and NMDS: An arch.",
            {"ordinations-a": "“a”", "diagnostics-b": "“b”"},
        ),
        Alert("note", "Rooted.", {"data": "Evidence"}),
    ]


def test_repeated_and_surplus_notes_fold_away_but_warnings_do_not():
    notes = [Finding(code, "note", f"{n}.") for n, code in enumerate("aabcd")]
    *shown, folded = blocks(*notes, Finding("a", "warning", "5."), Finding("a", "warning", "6."))
    assert [alert.text for alert in shown] == ["5.", "6.", "0.", "2.", "3."]
    assert isinstance(folded, Details)
    assert [note.text for note in folded.blocks] == ["1.", "4."]


def test_settings_are_code_but_a_users_backticks_are_not():
    text = "Set `correction: lingoes` for `r 1+1` and `c` (p = 0.001), or `k`."
    assert [span for span in spans(text) if span[0] != "plain"] == [
        ("code", "correction: lingoes"),
        ("unbroken", "p = 0.001"),
        ("code", "k"),
    ]
    assert (
        "".join(span for _, span in spans(text))
        == "Set correction: lingoes for `r 1+1` and `c` (p = 0.001), or k."
    )
