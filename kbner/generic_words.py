"""What papers put around a name: "the limma R package", "Silva database", "DADA2 plugin"."""

KINDS_OF_SOFTWARE = (
    "software|package|program(?:me)?|tool(?:kit|box)?|suite|library|module|plug-?in|pipeline|workflow|aligner"
    "|algorithm|database|db|web ?server|server|framework|platform"
)
ECOSYSTEMS = "R|Python|Bioconductor"
