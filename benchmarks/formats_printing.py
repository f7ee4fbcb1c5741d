"""Printing a paper to PDF with Chromium, in several layouts."""

import html
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

PAGE = """
@page { size: A4; margin: 22mm 18mm;
  @top-left { content: "Journal of Printed Papers (2024) 12:345"; font: 8pt sans-serif }
  @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 8pt sans-serif } }
body { margin: 0; font-family: serif } h1 { font-size: 18pt } h2, h3 { break-after: avoid }
"""
LAYOUTS = {
    "one-column": "body { font-size: 11pt; line-height: 1.3 } h2 { font-size: 14pt } h3 { font-size: 12pt }",
    "two-column": """
        main { columns: 2; column-gap: 7mm; font-size: 9.5pt; text-align: justify }
        p { margin: 0; text-indent: 1.2em } h2 + p, h3 + p { text-indent: 0 } .reference { font-size: 8pt }
        h2, h3 { text-align: left; margin: 1em 0 .3em } h2 { font-size: 11.5pt } h3 { font-size: 9.5pt }""",
    "manuscript": """
        body { font-size: 12pt; line-height: 2 } p { margin: 0; text-indent: 3em }
        h1, h2, h3 { font-size: 12pt; margin: 0 }""",
}
# Headless Chromium has no hyphenation dictionary, so words are given soft hyphens between their syllables.
_SYLLABLE_EDGE = re.compile(r"(?<=[a-z]{2}[aeiou])(?=[b-df-hj-np-tv-z][aeiou][a-z]{2})")


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def page_of(document, references, layout):
    def escape(text):
        words = html.escape(text).split(" ")
        hyphenate = layout == "two-column"
        return " ".join(_SYLLABLE_EDGE.sub("&shy;", w) if hyphenate and w.strip(".,").isalpha() else w for w in words)

    levels = {
        section.start: 3 if any(o.start < section.start < o.end for o in document.sections) else 2
        for section in document.sections
        if document.text.startswith(section.title, section.start)
    }
    blocks = []
    for line in list(re.finditer(r"[^\n]+", document.text))[bool(document.title) :]:
        level = levels.get(line.start())
        blocks.append(f"<h{level}>{html.escape(line[0])}</h{level}>" if level else f"<p>{escape(line[0])}</p>")
    blocks.append("<h2>References</h2>")
    blocks += [f'<p class="reference">{number}. {escape(text)}</p>' for number, text in enumerate(references, 1)]
    return (
        f'<!doctype html><meta charset="utf-8"><style>{PAGE}{LAYOUTS[layout]}</style>'
        f"<h1>{html.escape(document.title)}</h1><main>{''.join(blocks)}</main>"
    )


def print_pdf(page, target):
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "page.html")
        source.write_text(page, encoding="utf-8")
        flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
        flags += ["disable-component-update", "disable-sync", "no-pdf-header-footer"]
        flags += [f"user-data-dir={scratch}/profile", f"print-to-pdf={target}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("no-sandbox")  # Chromium does not start as root without it
        command = [chromium(), *(f"--{flag}" for flag in flags), source.as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
    return target
