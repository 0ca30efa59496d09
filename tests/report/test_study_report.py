"""The reports of a study that the workflow ran."""

import base64
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import require
from pypdf import PdfReader
from rendered import HOSTILE, SECRET, pdf_pages, squeezed

from ordiflow.report.writers.spans import spans


@pytest.fixture(params=["html", "pdf"])
def text(request, study):
    if request.param == "pdf":
        return "".join(pdf_pages(study / "report.pdf"))
    main = (study / "report.html").read_text().split("<main>")[1].split("</main>")[0]
    return squeezed(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", "", main)))


def test_the_first_page_answers_the_study_s_questions(study):
    pages = pdf_pages(study / "report.pdf")
    assert 5 <= len(pages) <= 12
    for phrase in (
        HOSTILE[1],
        "What differs, and how much?",
        "3 clusters",
        "How far can it be trusted?",
        "left out 1 of 24",
    ):
        assert squeezed(phrase) in pages[0]


def test_every_finding_and_exclusion_is_told(study, text):
    findings = json.loads((study / "summary.json").read_text())["findings"]
    findings = [finding for finding in findings if not finding["private"]]
    assert findings
    for finding in findings:
        assert squeezed("".join(span for _, span in spans(finding["message"]))) in text
    excluded = text.split("Thesamplesthatwereleftout")[1].split("Themetadata")[0]
    assert "shallow" in excluded
    assert "absent" in excluded


def test_the_pdf_keeps_evidence_for_its_end_under_the_numbers_of_the_html(study):
    main, supplement = "".join(pdf_pages(study / "report.pdf")).split("Provenance")
    numbers = re.findall(r"<b>(Figure|Table) (S?\d+)\.</b>", (study / "report.html").read_text())
    assert {number[0] for _, number in numbers} > {"S", "1"}
    assert all(f"{kind}{number}." in supplement for kind, number in numbers if "S" in number)
    assert "FigureS" not in main
    assert "Supplement,p." in main


def test_the_main_figure_is_printed_once_on_the_first_page(study):
    pages = pdf_pages(study / "report.pdf")
    assert [number for number, page in enumerate(pages) if "Figure1.Principal" in page] == [0]
    (page,) = [page for page in pages if "PCo1andPCo2hold" in page]
    assert "Figure1,p.1" in page


def test_methods_say_what_ran_and_cite_it(text):
    for phrase in (
        "Samples with a total below 50 were removed",
        "Bray–Curtis dissimilarity (Bray and Curtis 1957)",
        "Wisconsin double standardisation",
        "group * body-mass + batch",
        "Hierarchical Grouping to Optimize an Objective Function",
    ):
        assert squeezed(phrase) in text
    assert "UniFrac" not in text.split("Thedatacomprised")[1].split("Provenance")[0]


def test_nothing_private_is_in_a_report(study):
    page = (study / "report.html").read_text()
    packed = re.findall(r"data:(?:text/[\w-]+|image/svg\+xml);base64,([\w+/=]+)", page)
    pdf = PdfReader(study / "report.pdf")
    contents = [page, (study.parent / "index.html").read_text(), *pdf_pages(study / "report.pdf")]
    contents += [base64.b64decode(data).decode() for data in packed]
    contents += [str(pdf.metadata), pdf.root_object["/Metadata"].get_data().decode()]
    for private in SECRET, str(study.parent.parent), f"{Path.home()}/":
        assert private not in "".join(contents)


def test_vegan_confirms_the_results_and_notices_a_wrong_one(study, tmp_path):
    rscript = shutil.which("Rscript")
    require(
        rscript and not subprocess.run([rscript, "-e", "find.package(c('vegan', 'jsonlite'))"]).returncode,
        "Needs R with vegan and jsonlite.",
    )
    copy = shutil.copytree(study, tmp_path / "study")
    command = [rscript, study.parent / "recheck.R", copy]
    done = subprocess.run(command, capture_output=True, text=True)
    # The distances, the PCoA's eigenvalues and scores, and R² and F of four terms.
    assert (done.returncode, done.stdout.count("agrees")) == (0, 11), done.stdout + done.stderr
    axes = copy / "ordinations" / "pcoa" / "axes.tsv"
    axes.write_text(axes.read_text().replace("PCo1\t", "PCo1\t1", 1))
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("DIFFERS")) == (1, 1)
