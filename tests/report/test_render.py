import re
import subprocess
import sys

import pytest
from pypdf import PdfReader
from rendered import HOSTILE, LONG_ID, SECRET, pdf_pages, squeezed

from ordiflow.report.build import render
from ordiflow.report.draft import Draft
from ordiflow.report.quarto import QuartoError


def test_the_pdf_shows_users_text_as_it_is(sampler):
    text = "".join(pdf_pages(sampler / "report.pdf"))
    for place in (
        "answer",
        "finding",
        "heading",
        "paragraph",
        "bullet",
        "caption",
        "table",
        "summary",
        "code",
        "cited",
    ):
        assert squeezed(place + "".join(HOSTILE)) in text
    assert PdfReader(sampler / "report.pdf").metadata.title == " ".join(HOSTILE[:3])
    assert "notforprint" not in text


def test_pages_are_numbered_and_citations_resolved(sampler):
    pages = pdf_pages(sampler / "report.pdf")
    assert 2 <= len(pages) <= 3
    assert all(page.endswith(f"{n}/{len(pages)}") for n, page in enumerate(pages, 1))
    assert "(BrayandCurtis1957;terBraak1986)." in "".join(pages)
    assert "EcologicalMonographs" in "".join(pages[-2:])


def test_a_wide_table_is_split_and_a_long_id_broken_to_fit_the_page(sampler):
    text = "".join(pdf_pages(sampler / "report.pdf"))
    assert text.count(LONG_ID) > 1
    assert all(f"measurement{n}" in text and f"1,{n:03}" in text for n in range(12))


def test_the_pdf_needs_no_font_of_the_machine(sampler):
    pages = PdfReader(sampler / "report.pdf").pages
    fonts = {
        font.get_object()["/BaseFont"] for page in pages for font in page["/Resources"]["/Font"].values()
    }
    assert {re.search(r"\+([A-Za-z]+)", font)[1] for font in fonts} == {
        "LiberationSans",
        "LibertinusSerif",
        "DejaVuSansMono",
    }


def test_notes_read_neither_the_environment_nor_files(sampler):
    for text in (sampler / "report.html").read_text(), "".join(pdf_pages(sampler / "report.pdf")):
        assert "Fieldwork" in text
        assert SECRET not in text
        assert "@article" not in text


@pytest.mark.parametrize("format", ["html", "pdf"])
def test_a_second_render_gives_the_same_bytes(sampler, format):
    again = render(sampler, format, sampler / "theme.scss", sampler / "logo.svg")
    assert again == (sampler / f"report.{format}").read_bytes()


def test_a_failure_carries_quartos_words(sampler, tmp_path):
    draft = Draft.load(sampler)
    draft.markdown["pdf"] += '\n```{=typst}\n#panic("out of ink")\n```\n'
    draft.save(tmp_path)
    (tmp_path / "figures").symlink_to(sampler / "figures")
    with pytest.raises(QuartoError, match="out of ink"):
        render(tmp_path, "pdf")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".work", "figures"]


def test_rendering_imports_nothing_heavy():
    code = "import sys, ordiflow.report.build, ordiflow.report.site; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
