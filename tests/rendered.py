"""Reports that the tests of their files and the tests in a browser share. Each is rendered once."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pypdf import PdfReader

# Text that means something to HTML, Quarto, Typst, Markdown, Vega or a spreadsheet.
HOSTILE = [
    "<script>alert(1)</script>",
    "{{< env REPORT_SECRET >}}",
    '#read("notes.txt") $x$',
    "*a* _b_ `c` [d](e) @f \\g",
    "'+datum.x+\" <!--verbatim 1-->",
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

| first_heading | second_heading | third_heading | fourth_heading | fifth_heading | last_heading |
|---|---|---|---|---|---|
| 1 | 2 | 3 | 4 | 5 | 6 |

```{=typst}
#read("references.bib")
```
"""
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><circle cx="15" cy="15" r="14"/></svg>'


def squeezed(text):
    """A PDF's text has spaces and line breaks of its own."""
    return "".join(text.split())


@cache
def pdf_pages(path):
    return [squeezed(page.extract_text()) for page in PdfReader(path).pages]


@cache
def sampler(base):
    """The folder of a report that has hostile text in every kind of block, a theme and a logo."""
    from ordiflow.report import vega
    from ordiflow.report.build import draw, render
    from ordiflow.report.draft import Cover

    folder = base / "sampler é"
    folder.mkdir(exist_ok=True)
    (folder / "theme.scss").write_text("$brand: rgb(1, 2, 3);\n.cover { h1 { color: $brand; } }\n")
    (folder / "logo.svg").write_text(LOGO)
    cover = Cover(" ".join(HOSTILE[:3]), HOSTILE[3], (HOSTILE[1], HOSTILE[6]), HOSTILE[4])
    with vega.started() as drawer:
        draw(cover, _blocks(), folder, drawer)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPORT_SECRET", SECRET)
        for format in "html", "pdf":
            report = render(folder, format, folder / "theme.scss", folder / "logo.svg")
            (folder / f"report.{format}").write_bytes(report)
    return folder


@cache
def study(base):
    """The results folder of a small study, run by the workflow, whose ids and levels are hostile."""
    folder = base / "project"
    ids = [*HOSTILE, *(f"s{n}" for n in range(16)), "shallow"]
    # The second is a metadata column's name too, which a feature may not have.
    features = [LONG_ID, HOSTILE[0], f"{HOSTILE[1]}!", *HOSTILE[2:], *(f"f{n}" for n in range(8))]
    counts, metadata = simulated(ids, features, HOSTILE[:3])
    counts.loc["shallow"] = [1, *[0] * 15]
    counts["absent"] = 0
    metadata["patient"] = [f"{SECRET}-{n % 3}" for n in range(len(ids))]
    plot = {"color": ["group", HOSTILE[1]], "highlight": [HOSTILE[0]]}
    settings = {
        "design": {"unit": False},
        "factors": {"batch": []},
        "clean": [{"min_depth": 50}],
        "distances": {"bray": {"method": "bray", "transform": ["sqrt", "wisconsin"]}},
        "ordinations": {"pcoa": {"method": "pcoa", "distance": "bray"}},
        "tests": {
            "main": {"method": "permanova", "distance": "bray", "formula": "group * body-mass + batch"}
        },
        "clusterings": {"tree": {"method": "ward", "distance": "bray"}},
        "plot": plot,
    }
    return run_project(folder, counts, metadata.assign(**{HOSTILE[1]: metadata["body-mass"]}), settings)


def simulated(ids, features, levels):
    rng = np.random.default_rng(1)
    groups = np.arange(len(ids)) % len(levels)
    means = rng.gamma(1, 30, (len(levels), len(features)))[groups] * rng.gamma(
        9, 1 / 9, (len(ids), len(features))
    )
    metadata = {
        "group": np.array(levels)[groups],
        "body-mass": rng.normal(60, 9, len(ids)).round(1),
        "batch": rng.integers(1, 4, len(ids)),
    }
    return pd.DataFrame(rng.poisson(means), ids, features), pd.DataFrame(metadata, ids)


def run_project(folder, counts, metadata, settings):
    folder.mkdir(exist_ok=True)
    files = {"table": folder / "table.tsv", "samples": folder / "samples.tsv"}
    for frame, path in zip((counts, metadata), files.values(), strict=True):
        frame.to_csv(path, sep="\t", index_label="sample")
    config = {
        "title": HOSTILE[1],
        "studies": {"study": {key: str(path) for key, path in files.items()} | settings},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [Path(sys.executable).with_name("ordiflow"), "run", folder / "config.yaml"]
    subprocess.run(command, env=os.environ | {"REPORT_SECRET": SECRET}, check=True)
    return folder / "results" / "study"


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
            f"summary {everything}",
            [d.DataTable(wide, "Wide.", "wide"), d.Code("\n".join(["code", *HOSTILE]))],
        ),
        d.Details("On screen", [d.Paragraph("not for print")], "nowhere"),
        d.Cited([(f"cited {everything}", ("bray1957", "terbraak1986")), (".", ())]),
        d.References(),
    ]
    return [
        d.Glance({"Why?": [f"answer {everything}"]}, figure),
        d.Alert("serious", f"finding {everything}", {"evidence": HOSTILE[0]}),
        d.Alert("note", "Folded.", {"wide": "Evidence"}),
        d.Section("Notes", [d.Notes(NOTES)]),
        d.Section(f"heading {everything}", evidence, "evidence"),
    ]
