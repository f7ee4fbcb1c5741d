"""Invented papers with zones, as documents, UIMA XMI and JATS."""

import random
from xml.sax.saxutils import quoteattr

from kbner.document import Document, Sentence

SHARED = "Nothing else changed between the projects."
PARTS = {
    "Introduction": {"Both projects ran on the cluster.": ("Background",), SHARED: ("Background",)},
    "Methods": {
        "We used STAR on the raw reads.": ("Experiment",),
        "The cells were washed twice and stored.": ("Experiment", "Preparation"),
        SHARED: ("Experiment",),
    },
    "Results": {"Then 12 variants filtered the contigs.": ("Results",), SHARED: ("Results",)},
}


def zoned(id, lines):
    """Build a document from (sentence, zones) pairs, a sentence a line."""
    text, sentences = "", []
    for line, zones in lines:
        sentences.append(Sentence(len(text), len(text) + len(line), tuple(zones)))
        text += f"{line}\n"
    return Document(id, text, sentences=tuple(sentences))


def paper(seed, *, headings=True):
    """One sentence occurs in every part, so only its neighbours tell its zone."""
    chance, lines = random.Random(seed), []
    for heading, sentences in PARTS.items():
        own = [pair for pair in sentences.items() if pair[0] != SHARED]
        lines += [(heading, ("Heading",))] * headings
        lines += [*chance.choices(own, k=chance.randint(1, 5)), (SHARED, sentences[SHARED]), chance.choice(own)]
    return zoned(f"paper{seed}", lines)


def jats(seed):
    sections = "".join(
        f"<sec><title>{heading}</title><p>{' '.join(sentences)} Run {seed} ended.</p></sec>"
        for heading, sentences in PARTS.items()
    )
    return f"<article><body>{sections}</body></article>"


def _type(name, *features):
    described = "".join(
        f"<featureDescription><name>{feature}</name><rangeTypeName>uima.cas.String</rangeTypeName></featureDescription>"
        for feature in features
    )
    return (
        f"<typeDescription><name>{name}</name><supertypeName>uima.tcas.Annotation</supertypeName>"
        f"<features>{described}</features></typeDescription>"
    )


TYPE_SYSTEM = (
    '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier"><types>'
    + _type("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence", "id")
    + _type("webanno.custom.MatSci_Sentence", "ContentInformation", "StructureInformation")
    + _type("webanno.custom.Rhetoric", "Zone")
    + "</types></typeSystemDescription>"
)


def xmi(text, annotations, *, deleted=()):
    """`annotations` are elements without their id and sofa, such as `seg:Sentence begin="0" end="4"`."""
    elements = "".join(f'<{item} xmi:id="{id}" sofa="1"/>' for id, item in enumerate(annotations, 2))
    members = " ".join(map(str, [*range(2, len(annotations) + 2), *deleted]))
    return (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
        'xmlns:seg="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore" '
        f'xmlns:custom="http:///webanno/custom.ecore" xmi:version="2.0"><cas:NULL xmi:id="0"/>{elements}'
        f'<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" mimeType="text" sofaString={quoteattr(text)}/>'
        f'<cas:View sofa="1" members="{members}"/></xmi:XMI>'
    )


def as_xmi(document):
    annotations = []
    for sentence in document.sentences:
        place = f'begin="{sentence.start}" end="{sentence.end}"'
        annotations.append(f"seg:Sentence {place}")
        annotations += [f'custom:MatSci_Sentence {place} ContentInformation="{zone}"' for zone in sentence.zones]
    return xmi(document.text, annotations)
