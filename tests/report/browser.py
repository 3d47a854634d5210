"""Opening a page in headless Chromium."""

import re
import shutil
import unicodedata
from collections import Counter
from contextlib import contextmanager

import pytest

from tests.report.support import page_of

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

# WCAG's contrast of every text with the colours that lie behind it.
FAINT_TEXTS = """() => {
    const levels = colour => colour.match(/[\\d.]+/g).map(Number);
    const behind = box => {
        if (!box) return [255, 255, 255];
        const [r, g, b, alpha = 1] = levels(getComputedStyle(box).backgroundColor);
        return behind(box.parentElement).map((x, i) => x + alpha * ([r, g, b][i] - x));
    };
    const linear = x => x <= 10.3 ? x / 3294.6 : ((x / 255 + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) => .05 + .2126 * linear(r) + .7152 * linear(g) + .0722 * linear(b);
    return [...document.body.querySelectorAll("*")].filter(box => {
        if (![...box.childNodes].some(node => node.nodeType == 3 && node.data.trim())) return false;
        const ratio = light(levels(getComputedStyle(box).color)) / light(behind(box));
        return Math.max(ratio, 1 / ratio) < 4.5;
    }).map(box => box.textContent.slice(0, 60));
}"""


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
    return faults + [f"{text!r} is too faint" for text in page.evaluate(FAINT_TEXTS)]


def lost_in_print(browser, path, close_folds=False):
    """Print on A4 with scripts off, and list the texts and pictures that are not on the paper."""
    import pypdfium2

    page = browser.new_page(java_script_enabled=False)
    page.goto(path.as_uri())
    if close_folds:
        for fold in page.locator("details[open] > summary").element_handles():
            fold.click()
    printed, pictures = "", 0
    for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
        printed += sheet.get_textpage().get_text_range()
        pictures += len([*sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])])
    body = page_of(path.parent, path.name)
    for links in body.iter("nav"):
        links.clear()
    wanted, printed = Counter(map(_letters, body.itertext())), _letters(printed)
    lost = [text for text, times in wanted.items() if printed.count(text) < times]
    return lost + ["a picture"] * (len({x.get("src") for x in body.iter("img")}) - pictures)


def _letters(text):
    """Lines break anywhere, and the PDF reader marks a hyphen at a line's end in its own way."""
    return re.sub(r"[\s\x02\ufffe-]", "", unicodedata.normalize("NFKC", text))


def inspect_page(path):
    with chromium() as browser:
        return faults_of(browser.new_page(), path) + lost_in_print(browser, path)
