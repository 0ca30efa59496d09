"""Reports that the tests of their files and the tests in a browser share. Each is rendered once."""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

# Text that means something to HTML, Quarto, Typst, Markdown, Vega or a spreadsheet.
HOSTILE = [
    "<script>alert(1)</script>",
    "{{< env REPORT_SECRET >}}",
    '#read("notes.txt") $x$',
    "*a* _b_ `c` [d](e) @f \\g",
    "'+datum.x+\" <!--held 1-->",
    "=1+2",
    "Ångström αβγ é",
]
SECRET = "kept-out-of-reports"
LONG_ID = "ACGT" * 60
NOTES = """\
# Fieldwork

Sampled in *spring*, see [the protocol](https://example.org/protocol) and [this](javascript:alert(1)).

{{< env REPORT_SECRET >}} <img src="x" onerror="alert(1)"> ![a picture](references.bib)

{{< include references.bib >}}

```{=typst}
#read("references.bib")
```
"""
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><circle cx="15" cy="15" r="14"/></svg>'


def need(tool, how):
    """Skip without a tool, except where the tools are meant to be installed."""
    if not tool:
        (pytest.fail if os.environ.get("ORDIFLOW_REQUIRE_TOOLS") else pytest.skip)(how)
    return tool


def squeezed(text):
    """A PDF's text has spaces and line breaks of its own."""
    return "".join(text.split())


@cache
def pdf_pages(path):
    return [squeezed(page.extract_text()) for page in PdfReader(path).pages]


@cache
def sampler(base):
    """The folder of a report that has hostile text in every kind of block, a theme and a logo."""
    from ordiflow.report.build import draw_blocks, render
    from ordiflow.report.draft import Cover

    folder = base / "sampler é"
    folder.mkdir(exist_ok=True)
    (folder / "theme.scss").write_text("$brand: rgb(1, 2, 3);\n.cover { h1 { color: $brand; } }\n")
    (folder / "logo.svg").write_text(LOGO)
    cover = Cover(" ".join(HOSTILE[:3]), HOSTILE[3], (HOSTILE[1], HOSTILE[6]), HOSTILE[4])
    document, figures = folder / "document.json", folder / "figures"
    draw_blocks(cover, _blocks(), figures, document, folder / "thumbnail.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPORT_SECRET", SECRET)
        for format in "html", "pdf":
            render(
                document,
                figures,
                format,
                folder / f"report.{format}",
                folder / "theme.scss",
                folder / "logo.svg",
            )
    return folder


def _blocks():
    import altair as alt

    from ordiflow.charts import style
    from ordiflow.report import document as d

    everything = " ".join(HOSTILE)
    points = pd.DataFrame({"name": HOSTILE, "x": [10.5, np.nan, -3, 1234.5678, 2, 0.25, 7]})
    chart = style.chart(points.fillna(0)).mark_point()
    chart = chart.encode(alt.X("x:Q"), alt.Y("name:N"), tooltip=[style.tip("name", HOSTILE[0])])
    figure = d.Figure("ordinations", "first", "biplot", chart, points, f"caption {everything}", everything)
    shares = ["9%", "10%", "<0.1%", "–", "100%", "2%", "3%"]
    wide = pd.DataFrame({"id": [LONG_ID], **{f"measurement{n}": [1000 + n] for n in range(12)}})
    evidence = [
        d.Paragraph(f"paragraph {everything}"),
        d.Bullets([f"bullet {everything}"]),
        figure,
        d.DataTable(points.assign(share=shares), f"table {everything}"),
        d.Details(
            f"summary {everything}", [d.DataTable(wide, "Wide."), d.Code("\n".join(["code", *HOSTILE]))]
        ),
        d.Details("On screen", [d.Paragraph("not for print")], printed=False),
        d.Cited([(f"cited {everything}", ("bray1957", "terbraak1986")), (".", ())]),
        d.References(),
    ]
    return [
        d.Glance({"Why?": [f"answer {everything}"]}, figure),
        d.Alert("serious", f"finding {everything}", {"evidence": HOSTILE[0]}),
        d.Section("Notes", [d.Notes(NOTES)]),
        d.Section(f"heading {everything}", evidence, "evidence"),
    ]
