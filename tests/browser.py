"""Opens a page in headless Chromium, and watches what it does."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

LAPTOP, PHONE = 1280, 390
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def opened(path, width=LAPTOP):
    """Yield Playwright's page. Any console error, or request but for the file, fails at the end."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    address, errors, requests = Path(path).resolve().as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: (errors.append("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
        browser.close()
    assert not errors, errors
    assert all(url.startswith((address, "data:", "blob:")) for url in requests), requests


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
