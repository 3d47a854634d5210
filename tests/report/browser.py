"""Opening a page in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

WIDTHS = (400, 1280)

# A picture is drawn if it decodes, takes up room and is not all one colour.
UNDRAWN_PICTURES = """() => [...document.images].filter(image => {
    if (!image.complete || !image.naturalWidth || !image.clientHeight) return true;
    const pen = new OffscreenCanvas(64, 64).getContext("2d");
    pen.drawImage(image, 0, 0, 64, 64);
    return new Set(new Uint32Array(pen.getImageData(0, 0, 64, 64).data.buffer)).size < 3;
}).map(image => image.alt)"""
SPILLING_PANELS = """() => [document.documentElement, ...document.querySelectorAll(".panel")]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 60))"""


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed; on Debian: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    # Emulating a GPU takes more time than the pages do.
    options = {"executable_path": program, "args": ["--disable-gpu"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


def faults_of(page, path):
    """Open the file with every fold unfolded, and list what a reader would find wrong."""
    faults = []
    page.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda r: r.url != path.as_uri() and faults.append(f"asked for {r.url}"))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"{alt!r} is not drawn" for alt in page.evaluate(UNDRAWN_PICTURES)]
        faults += [f"{text!r} is too wide at {width}" for text in page.evaluate(SPILLING_PANELS)]
    return faults


def inspect_page(path):
    with chromium() as browser:
        return faults_of(browser.new_page(), path)
