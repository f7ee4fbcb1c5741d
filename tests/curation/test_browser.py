import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from kbner.document import Link
from tests.curation.papers import paper, write

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, chromium_sandbox=not is_root)


@pytest.fixture
def page(browser):
    """A page on which a script error, a blocked resource or a request to anywhere else fails the test."""
    with browser.new_page() as opened:
        faults = []
        own = ("file:", "data:", "blob:", "http://127.0.0.1:")
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        opened.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield opened
        assert faults == []


def page_of(*documents):
    return write("html", Path("page.html"), *documents).resolve().as_uri()


def test_one_paper_opens_with_its_card_diagram_and_text(page):
    page.goto(page_of(paper()))
    expect(page.locator(".things tr", has_text="STAR")).to_contain_text("2.7.10a")
    expect(page.locator(".node")).to_have_text(["fastp", "STAR", "Kelp Counter"])
    expect(page.locator(".in li", has_text="BAM files")).to_contain_text("from STAR")
    expect(page.locator("mark[data-label=Data] mark[data-label=Database]")).to_have_text("Ensembl")
    assert page.locator(".text").text_content() == paper().text
    page.locator(".things a.to", has_text="limma").last.click()
    expect(page.locator("mark.current")).to_have_text("limma")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_many_papers_are_filtered_and_drawn_only_when_opened(page):
    others = [paper("We used [Tool Kelp Counter].", [], id=f"p{number}", title="") for number in range(20)]
    page.goto(page_of(paper(), *others))
    assert page.locator("mark").count() == 0
    expect(page.locator("#usages tbody tr").first).to_contain_text("Kelp Counter21")
    page.get_by_role("button", name="STAR").click()
    expect(page.locator(".paper:visible")).to_have_count(1)
    page.get_by_role("button", name="STAR").click()
    page.fill("#filter", "P19")
    page.locator(".paper:visible summary").click()
    expect(page.locator(".note")).to_contain_text("No relations")
    expect(page.locator("mark")).to_have_text(["Kelp Counter"])


def test_the_page_reads_without_scripts(browser):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(page_of(paper()))
        page.click(".paper summary")
        expect(page.locator(".node").first).to_be_visible()


def test_a_papers_and_a_registrys_text_stays_text(page):
    markup = "</noscript><!-- papers --><img src=x><b id=made>"
    document = paper(f"[Tool {markup}] and [Tool STAR] {markup}", [], id=markup, title=markup)
    links = (Link(markup, markup, "javascript:alert(1)"), Link("a", "b", 'https://example.org/"><img>'))
    document = replace(document, mentions=tuple(replace(mention, links=links) for mention in document.mentions))
    page.goto(page_of(document, replace(document, id="second")))
    page.locator(".paper summary").first.click()
    expect(page.locator(".text")).to_have_text(document.text)
    assert page.locator("img, #made, a[href^=javascript]").count() == 0


def test_pasted_text_and_a_dropped_paper_are_shown(page, service):
    page.goto(service)
    page.fill("#text", "The reads were mapped with STAR 2.7.10a.")
    page.click("#extract")
    expect(page.locator(".things tr", has_text="STAR")).to_contain_text("2.7.10a")
    with page.expect_download() as download:
        page.get_by_role("link", name="text.csv").click()
    assert "imported:STAR" in Path(download.value.path()).read_text()

    files = """() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["no PDF"], "broken.pdf"));
        transfer.items.add(new File(["# Kelp\\n\\nWe used BWA."], "kelp.md"));
        return transfer;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(files)})
    expect(page.locator("#status.failed")).to_contain_text("broken.pdf")
    expect(page.locator(".paper summary")).to_have_text(["Kelp"])
    expect(page.locator("mark.linked")).to_have_text(["BWA"])
