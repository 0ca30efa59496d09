import pytest
from playwright.sync_api import expect
from rendered import HOSTILE, run_project, simulated


@pytest.mark.parametrize("width", [1280, 375])
def test_every_chart_is_drawn_and_the_page_fits_the_screen(visit, study, width):
    page = visit(study / "report.html", width)
    figures = len(list(study.glob("figures/*/*/*.svg")))
    expect(page.locator("figure .chart[aria-label] svg.marks")).to_have_count(figures, timeout=60_000)
    page.eval_on_selector_all("details", "all => all.forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img:not([alt]), img[alt='']").count() == 0
    assert all(level in page.inner_text("main") for level in HOSTILE[:3])


def test_every_link_within_the_page_leads_somewhere(visit, study):
    page = visit(study / "report.html")
    targets = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash.slice(1))")
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(targets) > 20
    assert all(ids.count(target) == 1 for target in targets)


def test_the_index_shows_the_study(visit, study):
    page = visit(study.parent / "index.html", 375)
    assert page.inner_text("h1") == HOSTILE[1]
    assert page.eval_on_selector(".card img", "image => image.naturalWidth") > 300
    assert (study.parent / page.get_attribute("text=PDF", "href")).is_file()


@pytest.mark.slow
def test_ten_thousand_samples_give_light_reports_that_answer(visit, tmp_path):
    ids, features = [f"sample{n}" for n in range(10_000)], [f"f{n}" for n in range(40)]
    settings = {
        "ordinations": {
            "ca": {"method": "ca"},
            **{name: {"method": "pca", "transform": name} for name in ("hellinger", "clr", "log1p")},
        },
        "plot": {"color": ["group", "body-mass"]},
    }
    results = run_project(tmp_path, *simulated(ids, features, list("abcde")), settings)
    assert (results / "report.html").stat().st_size < 15e6
    assert (results / "report.pdf").stat().st_size < 10e6
    page = visit(results / "report.html")
    page.click("#TOC a[href='#ordinations-clr']")
    page.fill("#figure-ordinations-clr-biplot input[type=search]", "sample9999")
    expect(page.get_by_text("1 sample found")).to_be_visible()
