import shutil

import pytest
from playwright.sync_api import sync_playwright
from projects import require


# Not for the session: Playwright keeps an event loop running, under which Snakemake cannot start.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Needs Chromium on PATH: on Debian, `apt-get install chromium`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, offline. The test fails on any console error, dialog or request."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(60_000)
    faults = []

    def visit(path, width=1280):
        page, address = context.new_page(), path.as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url != address and faults.append(request.url))
        page.goto(address)
        return page

    yield visit
    context.close()
    assert faults == []
