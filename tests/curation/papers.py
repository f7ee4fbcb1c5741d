"""An annotated paper, as a model with relations and links would give it."""

from dataclasses import replace

from kbner.document import Link, Relation, Section
from tests.tiny import annotated

MARKED = (
    "Methods\n\n[WorkflowName TideFlow] is [Description a pipeline for expression in tide-pool algae]. It runs under "
    "[ManagementSystem Snakemake] [Version 7.32] in [Container Docker] on a [Hardware 16-core server], and its code is "
    "at [Biblio https://example.org/[WorkflowName TideFlow]].\n\n"
    "[Data Raw reads] were cleaned with [Tool fastp] [Version v0.23.4] ([Parameter minimum length 40]) to give "
    "[Data trimmed reads] and [File a quality report]. We mapped the [Data trimmed reads] to the "
    "[Data [Database Ensembl] reference genome] with [Tool STAR] [Version 2.7.10a] ([Biblio 12]), which writes "
    "[File BAM files]. [Tool Kelp Counter] ([Tool KC]) [Version 1.1] turned the [File BAM files] into "
    "[Data a count table].\n\n[Tool STAR] ran twice. [LibraryPackage limma] ([Biblio 13]) was used for "
    "[Method differential expression] on [Data a count table]. Everything is as of release [Version 2024a]."
)
ARCS = [
    ("DescriptionOf", "a pipeline for expression in tide-pool algae", "TideFlow"),
    ("BiblioOf", "https://example.org/TideFlow", "TideFlow"),
    ("VersionOf", "7.32", "Snakemake"),
    ("VersionOf", "v0.23.4", "fastp"),
    ("ParameterOf", "minimum length 40", "fastp"),
    ("InputOf", "Raw reads", "fastp"),
    ("OutputOf", "trimmed reads", "fastp"),
    ("OutputOf", "a quality report", "fastp"),
    ("VersionOf", "2.7.10a", "STAR"),
    ("BiblioOf", "12", "STAR"),
    ("InputOf", "trimmed reads", "STAR"),
    ("InputOf", "Ensembl reference genome", "STAR"),
    ("OutputOf", "BAM files", "STAR"),
    ("Synonym", "KC", "Kelp Counter"),
    ("VersionOf", "1.1", "KC"),
    ("InputOf", "BAM files", "Kelp Counter"),
    ("OutputOf", "a count table", "Kelp Counter"),
    ("BiblioOf", "13", "limma"),
]
ENTRIES = {
    "STAR": ["biotools:star", "bioconda:star", "biocontainers:star"],
    "fastp": ["biotools:fastp", "bioconda:fastp"],
    "limma": ["bioconda:bioconductor-limma"],
    "Snakemake": ["bioconda:snakemake"],
    "Ensembl": ["biotools:ensembl"],
}


def paper(marked=MARKED, arcs=ARCS, entries=ENTRIES, *, id="tideflow", title="Expression in tide-pool algae"):
    """Arcs and entries name mentions by their text; an arc takes the first that has it."""
    document = annotated(id, marked)
    first = {mention.text: mention.id for mention in reversed(document.mentions)}

    def links(text):
        return tuple(Link(*entry.split(":", 1), f"https://example.org/{entry}") for entry in entries.get(text, ()))

    return replace(
        document,
        title=title,
        sections=(Section("Methods", 0, len(document.text)),),
        mentions=tuple(replace(m, score=0.9, links=links(m.text)) for m in document.mentions),
        relations=tuple(Relation(name, first[head], first[tail]) for name, head, tail in arcs),
    )


def write(format, out, *documents, **options):
    from kbner.pipeline.outputs import document_writer

    with document_writer(format, out, **options) as write_one:
        for document in documents:
            write_one(document)
    return out
