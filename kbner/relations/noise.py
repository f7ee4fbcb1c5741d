"""Training documents as a tagger would give them: a few mentions missed, and a few with a neighbouring label."""

from dataclasses import replace

import numpy as np

from kbner.document import Document
from kbner.relations.schema import RelationSchema

_MISSED_SHARE = 0.1
_RELABELLED_SHARE = 0.2


def with_mistakes(document: Document, schema: RelationSchema, random: np.random.Generator) -> Document:
    """Only tails are relabelled, and only within their type's labels: a head's label is what decides the type."""
    tails = {kind.name: kind.tails for kind in schema.types}
    heads = {relation.head for relation in document.relations}
    choices = {relation.tail: tails[relation.type] for relation in document.relations if relation.tail not in heads}
    mentions = {
        mention.id: replace(mention, label=str(random.choice(choices[mention.id])))
        if mention.id in choices and random.random() < _RELABELLED_SHARE
        else mention
        for mention in document.mentions
        if random.random() >= _MISSED_SHARE
    }
    relations = tuple(r for r in document.relations if r.head in mentions and r.tail in mentions)
    return replace(document, mentions=tuple(mentions.values()), relations=relations)
