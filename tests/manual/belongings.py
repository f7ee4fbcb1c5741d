"""Tiny stand-ins for what the manual takes a reader to have, under the manual's own names."""

import json
from xml.sax.saxutils import escape

from kbner.corpus.label_map import apply_label_map
from kbner.defaults import DEFAULT_ENCODER, SMALL_ENCODER, SMALL_ENCODER_LAYERS
from tests import tiny
from tests.corpus.test_pdf import column, pdf
from tests.curation.papers import write
from tests.zones import papers as zoned

HUB_NAMES = (DEFAULT_ENCODER, SMALL_ENCODER, "google-bert/bert-base-uncased", "FacebookAI/roberta-base")
UNREGISTERED = "MultiQC"
_RARE = "Then [Biblio 12] and [Environment Linux] ran [LibraryPackage limma] in [ProgrammingLanguage R]."
_LAB_STEPS = [
    "Step {n} used the NanoDrop on the cells.",
    "The cells of tube {n} were washed twice in TRIzol and stored in DMSO.",
    "Then the Bioanalyzer ran on tube {n}.",
]


def fill_registries(registries):
    registries.fill()
    for name in tiny.TOOLS:
        if name not in ("STAR", UNREGISTERED):
            registries.publish(name.lower().replace(" ", "-"), [name.split()[0]])
    registries.files["/PMC1234567/fullTextXML"] = article(99).encode()
    return registries


def article(seed):
    [methods] = tiny.toy_documents(1, seed=seed, length=24)
    sections = {
        "Introduction": f"Run {seed} ended.",
        "Methods": f"{methods.text} We used {UNREGISTERED}.",
    }
    body = "".join(f"<sec><title>{title}</title><p>{escape(text)}</p></sec>" for title, text in sections.items())
    return f"<article><front><article-meta/></front><body>{body}</body></article>"


def _corrected_task(document):
    spans = [
        {"id": m.id, "type": "labels", "value": {"start": m.start, "end": m.end, "text": m.text, "labels": [m.label]}}
        for m in document.mentions
    ]
    return {"data": {"text": document.text}, "annotations": [{"result": spans}]}


def write_belongings(folder):
    """Write the files that no example makes, and `cache`, which holds the published corpora as if already fetched."""

    def put(name, content):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def toy(seed):
        return tiny.toy_documents(6, seed=seed)

    for name in HUB_NAMES:
        family, layers = (
            "roberta" if "roberta" in name else "bert",
            SMALL_ENCODER_LAYERS if name == SMALL_ENCODER else 2,
        )
        tiny.write_encoder(folder / name, family, num_hidden_layers=layers, max_position_embeddings=514)

    with_every_label = tiny.toy_documents(sentences=[*tiny.SENTENCES, _RARE])
    tiny.write_jsonl(folder / "cache/corpora/biotoflow/all.jsonl", with_every_label)
    in_somesci_terms = {"Tool": "Application_Usage", "Version": "Version", "Data": ""}
    tiny.write_jsonl(folder / "cache/corpora/somesci/all.jsonl", apply_label_map(toy(1), in_somesci_terms, "somesci"))
    write("brat", folder / "biotoflow-test", *with_every_label[:3])
    for seed, name in enumerate(("corpus", "my-corpus", "my-dev", "gold"), 2):
        write("brat", folder / name, *toy(seed))
    for name in ("corpus.jsonl", "predictions.jsonl"):
        tiny.write_jsonl(folder / name, toy(6))
    put("export.json", json.dumps([_corrected_task(document) for document in toy(7)]))
    softcite = "".join(
        f'<TEI><text><body><p>Run {n} used <rs type="software">{tool}</rs> <rs type="version">1.17</rs>.</p></body>'
        "</text></TEI>"
        for n, tool in enumerate(tiny.TOOLS)
    )
    put("softcite.tei.xml", f"<teiCorpus>{softcite}</teiCorpus>")

    for seed in range(20, 32):
        put(f"papers/paper{seed}.xml", article(seed))
        put(f"protocols/protocol{seed}.txt", " ".join(_LAB_STEPS).format(n=seed))
    put("this-week/paper.xml", article(40))
    put("paper.txt", "We used STAR 2.7.10a on the raw reads.")
    lines = column(50, 700, "The reads were mapped with STAR 2.7.10a.", "We used FastQC on the raw reads.")
    put("paper.pdf", pdf([(50, 760, 18, "*Flow: a pipeline"), (50, 720, 12, "*Methods"), *lines]))
    put("instruments.csv", "name,kind\nNanoDrop,device\n")

    put("mulms/TypeSystem.xml", zoned.TYPE_SYSTEM)
    for seed in range(6):
        put(f"mulms/{'train' if seed < 4 else 'dev'}/paper{seed}.xmi", zoned.as_xmi(zoned.paper(seed)))
    for name in ("lab", ".github/workflows"):
        (folder / name).mkdir(parents=True)
    return folder
