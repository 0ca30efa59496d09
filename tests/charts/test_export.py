import json
import struct

import pandas as pd
import pytest
from reference import frames

import ordiflow as of
from ordiflow.charts import style
from ordiflow.report import figures, vega
from ordiflow.report.document import Figure
from ordiflow.report.figures import spec


def export(drawn, folder):
    return figures.export(drawn, folder, lambda sources: map(vega.to_svg, sources))


def figure(name, color="Use", note="=1+2"):
    table, samples = frames("dune")
    chart = of.biplot(of.pca(table), samples, color=color)
    return Figure("ordinations", name, "biplot", chart, pd.DataFrame({"note": [note]}), "", "")


def files(folder, read=lambda path: path.stat().st_mtime_ns):
    return {str(path.relative_to(folder)): read(path) for path in folder.rglob("*") if path.is_file()}


def test_a_figure_is_an_svg_a_png_at_300_dpi_and_its_data(tmp_path):
    export([figure("a")], tmp_path)
    png = (tmp_path / "ordinations/a/biplot.png").read_bytes()
    (pixels_per_metre,) = struct.unpack_from(">I", png, png.index(b"pHYs") + 4)
    assert pixels_per_metre * 0.0254 == pytest.approx(300, abs=0.1)
    assert 0.9 < struct.unpack_from(">I", png, 16)[0] / 300 * 96 / style.PAGE <= 1
    assert ">Pasture</text>" in (tmp_path / "ordinations/a/biplot.svg").read_text()
    assert (tmp_path / "ordinations/a/biplot.tsv").read_text() == "note\n'=1+2\n"


def test_only_what_changed_is_written_and_nothing_is_removed(tmp_path):
    export([figure("a"), figure("b"), figure("c")], tmp_path)
    before = files(tmp_path)
    listed = export([figure("a", note="new"), figure("b", color="Management")], tmp_path)
    changed = {name for name, time in files(tmp_path).items() if time != before[name]}
    assert changed == {"ordinations/a/biplot.tsv", "ordinations/b/biplot.svg", "ordinations/b/biplot.png"}
    assert (tmp_path / "ordinations/c/biplot.svg").exists()
    assert set(listed) == set(tmp_path.glob("ordinations/[ab]/*"))


def test_bytes_do_not_depend_on_what_was_drawn_before(tmp_path):
    for folder in "first", "second":
        export([figure("a", color="A1")], tmp_path / folder)
    first, second = (
        files(tmp_path / folder, lambda path: path.read_bytes()) for folder in ("first", "second")
    )
    assert first == second


def test_the_other_process_draws_the_same_and_a_failure_gives_its_reason():
    sources = [spec(figure("a", color="A1").chart), '{"mark": "no such mark"}']
    with vega.started() as drawer:
        drawings = iter(drawer(sources))
        assert next(drawings) == vega.to_svg(sources[0])
        with pytest.raises(ValueError, match="Vega-Lite to SVG conversion failed"):
            next(drawings)


def test_control_characters_become_spaces():
    chart = style.chart(text=["a\x01b\x0b\f", "C:\\bin\\u0001"]).mark_point()
    (rows,) = json.loads(spec(chart))["datasets"].values()
    assert [row["text"] for row in rows] == ["a b  ", "C:\\bin\\u0001"]
