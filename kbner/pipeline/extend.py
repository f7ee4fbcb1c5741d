"""Adding a knowledge base's names to an encoder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from kbner.defaults import DEFAULT_ENCODER
from kbner.encoding.loading import load_tokenizer, load_with_heads, quietly, save_encoder
from kbner.errors import KbnerError
from kbner.files import new_folder, require_empty_folder
from kbner.injection.embeddings import append_subtoken_means
from kbner.kb.snapshot import require_names
from kbner.pipeline.sources import KnowledgeSource, PathArgument, display_name, encoder_location, opened
from kbner.progress import log
from kbner.vocab.record import Extension, VocabularyRecord
from kbner.vocab.selection import select
from kbner.vocab.tokenizer import NameTokenizer

LEFT_OUT_FILE = "names-left-out.json"


@dataclass(frozen=True, slots=True)
class ExtensionReport:
    knowledge_base: str
    names: int
    added: int
    left_out: Mapping[str, Sequence[str]]
    vocabulary_size: int
    pieces_per_name_before: float
    pieces_per_name_after: float


def extend_vocab(db: KnowledgeSource, out: PathArgument, *, encoder: PathArgument = DEFAULT_ENCODER) -> ExtensionReport:
    """Write `encoder`, with a token for each name in `db`, to the new folder `out`.

    An encoder that was extended before gets only the names that it lacks; its ids and rows stay as they are.
    """
    require_empty_folder(Path(out))
    with opened(db) as knowledge_base:
        names, fingerprint = require_names(knowledge_base), knowledge_base.fingerprint()
    location = encoder_location(encoder)
    log.info("Adding %s names to %s.", f"{len(names):,}", encoder)
    tokenizer, model = load_tokenizer(location), load_with_heads(location)
    current = NameTokenizer(tokenizer.backend_tokenizer)
    first_id = current.tokenizer.get_vocab_size()
    if max(current.tokenizer.get_vocab().values()) != first_id - 1 or first_id > model.config.vocab_size:
        raise KbnerError(
            f"The tokenizer of {encoder} does not fit its embeddings. Give an encoder with its own tokenizer."
        )
    record = VocabularyRecord.of(model.config) or VocabularyRecord(display_name(encoder), first_id)

    before = fmean(map(len, current.pieces(names)))
    selection = select(names, current, tokenizer.unk_token_id)
    # Pieces come from the tokenizer as it was before any extension, so a row does not depend on when its name came.
    pieces = current.copy(below_id=record.first_added_id).pieces(list(selection.tokens.values()))
    current.add(list(selection.tokens))
    with quietly():
        append_subtoken_means(model, first_id, pieces, shift=record.shared_vector)
    replace(record, extensions=(*record.extensions, Extension(fingerprint, len(pieces)))).store_in(model.config)

    with new_folder(Path(out)) as folder:
        save_encoder(model, tokenizer, folder)
        (folder / LEFT_OUT_FILE).write_text(json.dumps(selection.left_out, indent=1, ensure_ascii=False), "utf-8")
    return ExtensionReport(
        knowledge_base=fingerprint,
        names=len(names),
        added=len(pieces),
        left_out=selection.left_out,
        vocabulary_size=first_id + len(pieces),
        pieces_per_name_before=before,
        pieces_per_name_after=fmean(map(len, current.pieces(names))),
    )
