import io
import struct
from dataclasses import replace
from functools import cache
from xml.etree.ElementTree import fromstring

import drawn
import numpy as np
import pandas as pd
import pytest
import yaml
from pypdf import PdfReader
from rendered import HOSTILE, squeezed
from studies import results_of

import ordiflow as of
from ordiflow.pipeline.config.schema import StudyKeys
from ordiflow.pipeline.config.text import read_text
from ordiflow.pipeline.plots import Features, Plots
from ordiflow.report import build, vega
from ordiflow.report.document import Paragraph
from ordiflow.report.draft import Cover
from ordiflow.report.paper.panels import figure_of
from ordiflow.report.sections.biplot import biplot_figure

ODD = 'a\\"}); alert(1); <b>.[x]'
LEVELS = ["constructor", "__proto__", ODD]
PLOT = {"color": ["group", "year", ODD, "image"], "shape": "side", "path": {"by": "ditch", "order": "day"}}
COUNT = 45


@cache
def study(count=COUNT):
    """Nine ditches in three groups, each visited again and again."""
    random, number = np.random.default_rng(1), np.arange(count)
    ids = [*HOSTILE, "s.1*", *(f"s{each}" for each in range(count))][:count]
    values = random.normal(size=(count, 40)) + 2 * random.normal(size=(3, 40))[number % 3]
    samples = pd.DataFrame(
        {
            "group": np.array(LEVELS)[number % 3],
            "ditch": number % 9 + 101,
            "day": number // 9,
            "side": np.array(["no", "far"])[number % 2],
            "year": np.where(number == 1, np.nan, 2020 + number % 5),
            ODD: random.uniform(4, 8, count),
            "image": "//example.org/a",
        },
        index=ids,
    )
    table = pd.DataFrame(values, index=ids).add_prefix("gene")
    return results_of(of.pca(table, axes=5), table, samples, labels={"gene33": "CASR"})


def plots(count=COUNT, **more):
    plot = PLOT if count == COUNT else {"color": "group"}
    keys = {"ordinations": {"main": {"method": "pca"}}, "plot": plot, **more}
    settings = StudyKeys.model_validate(keys).model_dump(mode="json", exclude_none=True, warnings=False)
    pca = study(count).ordinations["main"]
    return Plots(settings, Features(pd.DataFrame(index=pca.features.index), (), []), {"main": pca})


@cache
def report(base, count=COUNT):
    figure = biplot_figure(replace(study(count), plot=plots(count).study), "main", "")
    folder, blocks = base / f"explorer-{count}", [figure, *[Paragraph("More of the page.")] * 30]
    with vega.started() as drawer:
        build.draw(Cover("Explorer"), blocks, folder, drawer)
    (folder / "report.html").write_bytes(build.render(folder, "html"))
    return folder / "report.html"


@pytest.fixture
def page(tab, tmp_path_factory):
    """The page is loaded once. Each test starts from Reset, and so tests it too."""
    path = report(tmp_path_factory.getbasetemp())
    if tab.js("location.href") != path.as_uri():
        tab.resize(1280)
        tab.open(path, ".explorer-area")
    tab.press("button", "Reset")
    tab.js("scrollTo(0, 0)")
    settled(tab)
    yield tab
    assert tab.js("faults") == []


def settled(page, expression="0"):
    """Once the chart has caught up, evaluates with its `view`, `items` and `samples`."""
    return page.js(f"""(async () => {{
        const {{ chart }} = document.querySelector(".chart");
        await chart.ready;
        const leaves = (mark) => mark.marktype === "group"
            ? mark.items.flatMap((group) => group.items.flatMap(leaves))
            : mark.role === "mark" ? mark.items : [];
        const view = chart.view, items = leaves(view.scenegraph().root);
        const samples = items.filter((item) => "i" in item.datum && !("x2" in item.datum));
        return {expression};
    }})()""")


def positions(page):
    """Each sample's place in the window."""
    corner = "[view.origin(), document.querySelector('.marks').getBoundingClientRect().toJSON()]"
    origin, box = settled(page, corner)
    found = dict(settled(page, "samples.map((item) => [item.datum.id, [item.x, item.y]])"))
    return pd.DataFrame(found, index=["x", "y"]).T + np.array([box["x"], box["y"]]) + origin + 6


def area(page):
    box = page.each(".explorer-area", "node.getBoundingClientRect().toJSON()")[0]
    return np.array([box["left"], box["top"]]), np.array([box["right"], box["bottom"]])


def pixels_per_unit(page, axes=("PC1", "PC2"), count=COUNT):
    shown, scores = positions(page), study(count).ordinations["main"].samples
    slopes = []
    for side, axis, sign in zip("xy", axes, (1, -1), strict=True):
        assert shown[side].corr(scores[axis]) == pytest.approx(sign, abs=1e-8)
        slopes.append(shown[side].std() / scores[axis].std())
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-4)
    return slopes[0]


def texts(page):
    settled(page)
    return page.each(".chart svg text")


def lit(page):
    return set(settled(page, "samples.filter((item) => item.opacity > 0.5).map((item) => item.datum.id)"))


def ringed(page):
    return set(settled(page, "items.filter((item) => item.size === 260).map((item) => item.datum.id)"))


def listed(page, verb):
    return set(page.each(f".explorer-{verb} li span"))


def tooltip(page):
    return dict(
        page.each("#vg-tooltip-element.visible tr", "[...node.cells].map((cell) => cell.textContent.trim())")
    )


def those(condition="day >= 0", count=COUNT):
    return set(study(count).samples.query(condition).index)


def legend(page, level, holding=None):
    settled(page)
    page.press(".role-legend-label text", level, holding)


def find(page, text):
    page.js("document.querySelector('[name=search]').select()")
    page.js("document.querySelector('[name=search]').focus()")
    page.type(text)


def box_all(page):
    low, high = area(page)
    page.drag(low + 2, high - 2)


def click_the_plot(page):
    page.drag(area(page)[0] + 3)


def test_choose_the_colouring_and_the_axes(page):
    assert settled(page, "new Set(samples.map((item) => item.fill)).size") == 3
    assert set(LEVELS) <= set(texts(page))
    page.choose("color", ODD)
    assert settled(page, "new Set(samples.map((item) => item.fill)).size") > 30
    assert ODD in texts(page) and "constructor" not in texts(page)
    page.choose("axes", "PC2 × PC4")
    pixels_per_unit(page, ("PC2", "PC4"))
    assert f"PC4 ({study().ordinations['main'].proportions['PC4']:.1%})" in texts(page)


@pytest.mark.parametrize(
    ("name", "marks", "count"),
    [
        ("features", "item.text?.startsWith('gene') && !item.stroke", 5),
        ("paths", "item.mark.marktype === 'rule' && item.datum.step", COUNT - 9),
    ],
)
def test_layers_stay_hidden_on_other_axes(page, name, marks, count):
    shown = f"items.filter((item) => {marks}).length"
    assert settled(page, shown) >= count
    page.press(f"input[name={name}]")
    assert settled(page, shown) == 0
    page.choose("axes", "PC1 × PC3")
    assert settled(page, shown) == 0


def test_ticked_ellipses_are_whole(page):
    page.press("input[name=hulls]")
    page.press("input[name=ellipses]")
    for axes in "PC1 × PC2", "PC3 × PC4":
        page.choose("axes", axes)
        vertices = np.array(
            settled(page, "items.filter((item) => item.interpolate).map(({ x, y }) => [x, y])")
        )
        low, high = area(page)
        assert len(vertices) == 3 * 24
        assert (vertices > 0).all() and (vertices < high - low).all()
    pixels_per_unit(page, ("PC3", "PC4"))


def test_legends_isolate_and_the_plot_shows_all_again(page):
    legend(page, ODD)
    assert lit(page) == those(f"group == {ODD!r}")
    click_the_plot(page)
    assert lit(page) == those()
    for expected in those("group == 'constructor'"), those():
        legend(page, "constructor", "Shift")
        assert lit(page) == expected
    click_the_plot(page)
    assert lit(page) == those()
    legend(page, "far")
    assert lit(page) == those("side == 'far'")
    legend(page, "constructor")
    legend(page, "__proto__", "Shift")
    assert lit(page) == those("side == 'far' and group in ['constructor', '__proto__']")


def test_legends_take_the_keyboard(page):
    page.js("document.querySelector('.explorer-chart').focus()")
    page.key("Tab")
    page.key("Enter")
    assert lit(page) == those("group == '__proto__'")
    assert page.js("[document.activeElement.ariaLabel, document.activeElement.ariaPressed]") == [
        "Isolate group __proto__",
        "true",
    ]
    page.key("Escape")
    assert lit(page) == those()


def test_isolation_and_the_box_outlast_a_pan_a_colour_and_other_axes(page):
    members = those("group == 'constructor'")
    legend(page, "constructor")
    box_all(page)
    before = positions(page)
    page.drag(before.mean().round(), before.mean().round() + np.array([30, -20]), "Shift")
    assert np.allclose(positions(page) - before, [30, -20], atol=1)
    assert lit(page) == listed(page, "selected") == members
    page.choose("color", "year")
    assert lit(page) == listed(page, "selected") == members
    assert page.each(".explorer-box", "node.offsetWidth")[0] > 300
    page.choose("axes", "PC1 × PC3")
    assert lit(page) == listed(page, "selected") == ringed(page) == members
    page.press("button", "Copy ids")
    assert set(page.js("copied").split("\n")) == members


def test_tooltips_tell_of_lit_samples_alone_also_inside_a_box(page):
    legend(page, "constructor")
    box_all(page)
    page.hover(positions(page).loc[HOSTILE[0]])
    facts = tooltip(page)
    assert facts.pop(ODD) == repr(float(study().samples.at[HOSTILE[0], ODD]))
    known = {"group": "constructor", "ditch": "101", "day": "0", "side": "no", "image": "//example.org/a"}
    assert facts == known | {"sample": HOSTILE[0], "year": "2020"}
    page.hover(positions(page).loc[HOSTILE[1]])
    assert "sample" not in tooltip(page)


def test_years_and_missing_numbers_read_as_such(page):
    page.choose("color", "year")
    assert "2024" in texts(page) and not any("2,0" in text for text in texts(page))
    page.hover(positions(page).loc[HOSTILE[1]])
    assert tooltip(page)["year"] == "missing"


def test_a_click_follows_a_series_and_a_tap_shows_a_tooltip(page):
    page.drag(positions(page).loc[HOSTILE[2]])
    assert lit(page) == those("ditch == 103")
    steps = "items.filter((item) => item.mark.marktype === 'rule' && item.datum.step && item.opacity > 0.5)"
    assert settled(page, f"{steps}.length") == 4
    click_the_plot(page)
    page.tap(positions(page).loc[HOSTILE[3]])
    assert lit(page) == those("ditch == 104")
    page.until("document.querySelector('#vg-tooltip-element.visible')")
    assert tooltip(page)["sample"] == HOSTILE[3]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("s1", {"s1"}),
        ("S.1*", {"s.1*"}),
        ("alert(", {HOSTILE[0]}),
        ("casr", {"gene33"}),
        ("gene3", {"gene3"}),
        ("ne39", {"gene39"}),
        ("none", set()),
    ],
)
def test_search_finds_samples_and_features_and_a_whole_name_wins(page, text, found):
    find(page, text)
    assert listed(page, "found") == ringed(page) == found


@pytest.mark.parametrize("text", ["105", "ditch 105"])
def test_search_finds_a_series(page, text):
    find(page, text)
    assert listed(page, "found") == lit(page) == those("ditch == 105")
    find(page, "s1")
    assert lit(page) == those()


def test_the_view_follows_what_is_found(page):
    for _ in range(4):
        page.press("button", "+")
    scale, (low, high), places = pixels_per_unit(page), area(page), positions(page)
    hidden = next(name for name, at in places.iterrows() if name[1:].isdigit() and (at > high).any())
    find(page, hidden)
    assert np.allclose(positions(page).loc[hidden], (low + high) / 2, atol=1.5)
    assert pixels_per_unit(page) == pytest.approx(scale)


def test_zoom_keeps_equal_units_and_leaves_the_wheel_to_the_page(page):
    before, sample = pixels_per_unit(page), positions(page).iloc[0]
    page.wheel(sample, -100, "Control")
    page.until("document.querySelector('.zoomed')")
    zoomed = pixels_per_unit(page)
    assert zoomed > 1.2 * before
    assert np.allclose(positions(page).iloc[0], sample, atol=1)
    page.wheel(sample, 200)
    page.until("scrollY > 150")
    assert pixels_per_unit(page) == pytest.approx(zoomed)


def change_everything(page):
    legend(page, "no")
    page.choose("axes", "PC1 × PC3")
    page.press("input[name=ellipses]")
    page.press("input[name=paths]")
    page.press("button", "+")
    find(page, HOSTILE[4])


def test_reset_undoes_everything(page):
    def everything():
        controls = page.each(".explorer-controls [name]", "[node.value, node.checked]")
        return (
            positions(page).to_dict(),
            sorted(texts(page)),
            lit(page),
            controls,
            page.each("figcaption, .explorer-list"),
        )

    before = everything()
    change_everything(page)
    page.choose("color", "year")
    box_all(page)
    page.press("button", "Reset")
    assert everything() == before


def test_a_changed_view_prints_under_its_own_caption(page):
    change_everything(page)
    page.choose("color", "year")
    settled(page)
    printed = squeezed(PdfReader(io.BytesIO(page.printed())).pages[0].extract_text())
    for words in (
        "shown on PC1 and PC3, coloured by year",
        "faded unless side is no",
        "grey where year is missing",
    ):
        assert squeezed(words) in printed
    assert not any(squeezed(words) in printed for words in ("PC2", "Arrows join", "ellipse", "Reset"))


def test_the_view_on_screen_is_saved(page):
    change_everything(page)
    box_all(page)
    shown = texts(page)
    name, svg = page.saved("button", "Save as SVG")
    assert name == "ordinations-main-biplot.svg"
    saved = fromstring(svg)
    assert sorted(text.text or "" for text in saved.findall(".//{*}text")) == sorted(shown)
    name, png = page.saved("button", "Save as PNG")
    assert name == "ordinations-main-biplot.png"
    assert struct.unpack(">I", png[16:20])[0] == pytest.approx(float(saved.get("width")) * 600 / 96, abs=1)


def test_the_copied_config_draws_the_view(page, tmp_path):
    change_everything(page)
    page.press("button", "Copy config")
    assert page.each(".explorer-config pre") == [page.js("copied")]
    assert yaml.safe_load(page.js("copied"))[0]["isolate"] == {"side": ["no"]}
    (tmp_path / "config.yaml").write_text(f"panels:\n{page.js('copied')}", "utf-8")
    (panel,) = plots(figures={"mine": read_text(tmp_path / "config.yaml").data}).figures()["mine"].panels
    figure = figure_of(study(), panel)

    def samples(items):
        rows = [
            [item["x"], item["y"], item["opacity"], item["fill"]]
            for item in items
            if item.get("stroke") == "white"
        ]
        return pd.DataFrame(rows).sort_values(0, ignore_index=True)

    shown = samples(
        settled(page, "samples.map(({ x, y, opacity, fill, stroke }) => ({ x, y, opacity, fill, stroke }))")
    )
    pd.testing.assert_frame_equal(samples(drawn.marks(figure.chart, "symbol")), shown, atol=1, rtol=0)
    assert list(figure.data.query("kind == 'sample' and not faded.astype('bool')")["id"]) == sorted(lit(page))
    assert HOSTILE[4] in set(figure.data.dropna(subset="label")["id"])
    assert "ellipse" in figure.caption and "Arrows join" not in figure.caption


def test_a_phone_gets_full_size_text_and_the_legend_below(page):
    page.resize(375)
    page.until("document.querySelector('.explorer-area').offsetWidth < 300")
    settled(page)
    assert min(page.each(".role-legend", "node.getBoundingClientRect().top")) > area(page)[1][1]
    assert page.each(".marks", "node.clientWidth / node.viewBox.baseVal.width")[0] > 0.95
    assert page.js("document.documentElement.scrollWidth <= innerWidth")
    page.tap(page.centre(".role-legend-label text", "far"))
    page.until("document.querySelector('.explorer-isolated')")
    assert lit(page) == those("side == 'far'")
    page.resize(1280)
    page.until("document.querySelector('.explorer-area').offsetWidth > 400")


def test_ten_thousand_samples(tab, tmp_path_factory):
    path = report(tmp_path_factory.getbasetemp(), 10_000)
    assert path.stat().st_size < 6e6
    tab.resize(1280)
    tab.open(path, "canvas ~ .explorer-overlay")
    tab.press("[aria-label='Isolate group constructor']")
    box_all(tab)
    assert tab.each(".explorer-selected p")[0].startswith("3,334 samples selected")
    tab.choose("axes", "PC1 × PC3")
    pixels_per_unit(tab, ("PC1", "PC3"), 10_000)
    assert tab.js("faults") == []
