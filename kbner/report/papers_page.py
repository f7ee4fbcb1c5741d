"""The HTML page of results: a workflow card and the highlighted text of each paper, in one file."""

import base64
import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TextIO

from markupsafe import Markup

from kbner.document import Link
from kbner.report.highlights import highlighted, hue
from kbner.report.pages import render
from kbner.report.places import Places
from kbner.report.roles import NAMED_ROLES, Roles
from kbner.report.workflow import Thing, WorkflowCard, one_line

_PAPERS_GO_HERE = "<!-- papers -->"
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)


@dataclass(slots=True)
class _Usage:
    """One tool across the papers."""

    number: int
    name: str
    links: tuple[Link, ...]
    papers: int = 0
    unsure: bool = True
    versions: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class _Step:
    """One row of the diagram. `makers` names, for an input's text, the earlier step that put it out."""

    thing: Thing
    makers: dict[str, str]


def web_address(text: str) -> str:
    """Return the text if it is safe to follow as a link. A registry's `javascript:` URL is not."""
    return text if _WEB_ADDRESS.fullmatch(text) else ""


def script_and_policy(template: str) -> tuple[Markup, str]:
    """Return a page's script, and a content security policy under which nothing else runs or is loaded."""
    script = render(template)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return Markup(script), f"{policy}; base-uri 'none'; form-action 'none'"


def paper_html(card: WorkflowCard, number: int, roles: Roles) -> Markup:
    """Render one paper's card and text. `number` keeps its anchors apart from other papers' on the page."""
    anchors = {mention.id: f"p{number}m{index}" for index, mention in enumerate(card.document.mentions)}
    labels = Counter(mention.label for mention in card.document.mentions)
    html = render(
        "paper.html",
        card=card,
        steps=_steps(card),
        anchors=anchors,
        legend=[(label, count, hue(label, roles)) for label, count in labels.most_common()],
        text=highlighted(card.document, anchors, roles),
        web_address=web_address,
    )
    return Markup(html)


class PageWriter:
    """The overview comes first but is known last, so papers wait in `spool`, a scratch file, and not in memory."""

    def __init__(self, file: TextIO, spool: TextIO, roles: Roles) -> None:
        self._file = file
        self._spool = spool
        self._roles = roles
        self._usages: dict[object, _Usage] = {}
        self._papers = self._mentions = 0

    def write(self, card: WorkflowCard, places: Places) -> None:
        self._papers += 1
        self._mentions += len(card.document.mentions)
        used: dict[int, _Usage] = {}
        software = card.of_role(*NAMED_ROLES)
        for thing in software:
            new = _Usage(len(self._usages), thing.name, thing.links)
            usage = self._usages.setdefault(thing.links[:1] or thing.name.casefold(), new)
            usage.papers += usage.number not in used
            usage.unsure &= thing.unsure
            usage.versions.update(thing.said("version"))
            used[usage.number] = usage
        body = paper_html(card, self._papers, self._roles)
        self._spool.write(render("paper_row.html", card=card, body=body, used=used, summary=_summary(software)))

    def finish(self) -> None:
        script, policy = script_and_policy("papers.js")
        page = render(
            "papers.html",
            papers=self._papers,
            mentions=self._mentions,
            usages=sorted(
                self._usages.values(), key=lambda usage: (usage.unsure, -usage.papers, usage.name.casefold())
            ),
            marker=Markup(_PAPERS_GO_HERE),
            script=script,
            policy=policy,
            web_address=web_address,
        )
        before, after = page.split(_PAPERS_GO_HERE)
        self._file.write(before)
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, self._file)
        self._file.write(after)


def _summary(software: Sequence[Thing]) -> str:
    """List a paper's software on one line. A version such as "accessed on 9 May" is left for the card."""
    sure = [thing for thing in software if not thing.unsure]
    named = (" ".join([thing.name, *[v for v in thing.said("version") if " " not in v][:1]]) for thing in sure)
    unsure = [f"{len(software) - len(sure)} unsure"] if len(software) > len(sure) else []
    return " · ".join([*dict.fromkeys(named), *unsure]) or "no tools found"


def _steps(card: WorkflowCard) -> list[_Step]:
    """Return what has inputs or outputs: the workflow as a whole first, then its steps in the paper's order."""
    steps = []
    made_by: dict[str, str] = {}
    for thing in sorted(card.things, key=lambda thing: thing.role != "workflow"):
        if "input" in thing.details or "output" in thing.details:
            keys = {mention.text: one_line(mention.text).casefold() for mention in thing.details.get("input", ())}
            steps.append(_Step(thing, {text: made_by[key] for text, key in keys.items() if key in made_by}))
            if thing.role != "workflow":
                made_by |= {text.casefold(): thing.name for text in thing.said("output")}
    return steps
