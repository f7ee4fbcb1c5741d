"""Two other ways of adding names as tokens, for the ablation. Neither beats adding none, so kbner offers neither.

    python benchmarks/token_variants.py kb.db ENCODER CORPUS

It writes two encoders here. `chosen` has only the names that are no binary and no ordinary word. In `fitted`, each
added row is trained so that the encoder's states on the name's description come close to the original encoder's.
Rows are independent, so only those that CORPUS's text uses are fitted; its labels are not read.
"""

import random
import sys

import numpy as np
import torch

import kbner
from kbner.corpus.dataset import load_corpus
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.loop import Job, fit
from kbner.encoding.words import split_words
from kbner.injection.match_features import is_ordinary
from kbner.injection.trainable import trainable_parts
from kbner.kb.entry import Entry, Name
from kbner.pipeline.sources import snapshot_of

WORDS_OF_DESCRIPTION, EPOCHS, BATCH = 12, 6, 16


def write_chosen(db, encoder):
    snapshot = snapshot_of(db)
    names = {entry.name for entry in snapshot.entries if not is_ordinary(entry.name.lower(), snapshot)}
    with kbner.KnowledgeBase("chosen.db", create=True) as chosen:
        chosen.import_entries(Entry("imported", name, (Name(name),)) for name in sorted(names))
        kbner.extend_vocab(chosen, "chosen", encoder=encoder)


def write_fitted(db, encoder, corpus):
    kbner.extend_vocab(db, "unfitted", encoder=encoder)
    old, new = (Encoder.load(name, Device.choose()) for name in (encoder, "unfitted"))
    used = np.unique(
        np.concatenate([new.windower.pieces(split_words(d.text))[0] for d in load_corpus(corpus).documents])
    )
    wanted = set(new.tokenizer.convert_ids_to_tokens(used[used >= len(old.tokenizer)].tolist()))
    with kbner.KnowledgeBase(db) as knowledge_base:
        texts = {
            name.text.lower(): f"We used {name.text} ({' '.join(entry.description.split()[:WORDS_OF_DESCRIPTION])})."
            for entry in knowledge_base.entries()
            for name in entry.names
            if name.text.lower() in wanted
        }
    words = [split_words(text) for text in texts.values()]
    targets = list(old.encode([old.windower.windows(each)[0] for each in words]))
    windows = [new.windower.windows(each)[0] for each in words]

    def loss(batch):
        vectors = new.word_vectors([windows[index] for index in batch])
        return sum(((row[: len(targets[i])] - targets[i]) ** 2).mean() for row, i in zip(vectors, batch, strict=True))

    def mean_loss():
        with torch.no_grad():
            return loss(range(64)).item() / 64

    chance, count = random.Random(0), len(windows)
    epochs = [np.array_split(chance.sample(range(count), count), count // BATCH) for _ in range(EPOCHS)]
    before = mean_loss()
    with trainable_parts(new.model, used, new_rows_only=True, learning_rate=2e-3) as groups:
        fit(Job("Fitting rows", groups, epochs, loss, seed=0))
    print(f"{count} rows fitted; mean squared difference {before:.4f} before, {mean_loss():.4f} after")
    new.save("fitted")


if __name__ == "__main__":
    write_chosen(*sys.argv[1:3])
    write_fitted(*sys.argv[1:4])
