"""Patterns for the words of names, and for what papers put around a name: "the limma R package", "DADA2 plugin"."""

import re

LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")

KINDS_OF_SOFTWARE = (
    "software|package|program(?:me)?|tool(?:kit|box)?|suite|library|module|plug-?in|pipeline|workflow|aligner"
    "|algorithm|database|db|web ?server|server|framework|platform"
)
ECOSYSTEMS = "R|Python|Bioconductor"
