"""Scoring a zone model on a corpus."""

from kbner.corpus.label_map import count_zones
from kbner.evaluation.zones import ZoneScores
from kbner.pipeline.sources import PathArgument
from kbner.pipeline.zones.data import read_zone_corpus
from kbner.pipeline.zones.model import ZoneModel
from kbner.progress import log


def evaluate_zones(model: ZoneModel, gold: PathArgument, *, label_map: PathArgument | None = None) -> ZoneScores:
    """Score every document under `gold`, on the model's zones and the corpus's own sentences."""
    corpus = read_zone_corpus(gold).mapped(label_map)
    if corpus.train and (corpus.dev or corpus.test):
        log.warning("%s holds several splits, and all are scored. Name one split's folder for a fair score.", gold)
    scores = model.score(corpus.documents)
    counts = count_zones(corpus.documents)
    if unknown := [f"{count} {zone}" for zone, count in counts.most_common() if zone not in model.zones]:
        log.info("Not scored, as the model lacks these zones: %s.", ", ".join(unknown))
    if left_out := sum(len(document.sentences) for document in corpus.documents) - scores.sentences:
        log.info("%s sentences have none of the model's zones, and are left out.", f"{left_out:,}")
    return scores
