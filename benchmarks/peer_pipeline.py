"""The transformers token-classification pipeline, as `speed.py` drives it.

    python peer_pipeline.py train BRAT_FOLDER ENCODER MODEL_FOLDER EPOCHS
    python peer_pipeline.py extract MODEL_FOLDER RECORDS.jsonl FOUND.jsonl

Each prints its CPU seconds last. Those of `extract` leave out loading the model. Its tags are flat, so it learns the
outermost mentions only.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from kbner.corpus.dataset import load_corpus
from kbner.corpus.jsonl import to_line
from kbner.document import Mention
from kbner.encoding.device import Device
from kbner.encoding.loop import Job, ParameterGroup, fit

WINDOW, STRIDE = 256, 32


def train(corpus, encoder, folder, epochs):
    started, documents = time.process_time(), load_corpus(corpus).documents
    tags = ["O", *sorted({f"{side}-{m.label}" for document in documents for m in document.mentions for side in "BI"})]
    tokenizer = AutoTokenizer.from_pretrained(encoder, model_max_length=WINDOW)
    model = AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(tags))).train()
    windows = []
    for document in documents:
        by_character = np.zeros(len(document.text), dtype=int)
        for mention in sorted(document.mentions, key=lambda mention: len(mention.text)):
            by_character[mention.start : mention.end] = tags.index(f"I-{mention.label}")
            by_character[mention.start] = tags.index(f"B-{mention.label}")
        cut = tokenizer(document.text, truncation=True, return_overflowing_tokens=True, return_offsets_mapping=True)
        for ids, offsets in zip(cut.input_ids, cut.offset_mapping, strict=True):
            labels = [by_character[start] if start < end else -100 for start, end in offsets]
            windows.append({"input_ids": torch.tensor([ids]), "labels": torch.tensor([labels])})

    def loss(index):
        with Device.choose("cpu").autocast():
            return model(**windows[index]).loss

    plan = [np.random.default_rng(epoch).permutation(len(windows)).tolist() for epoch in range(int(epochs))]
    fit(Job("Training", [ParameterGroup(list(model.parameters()), 5e-5, 0.01)], plan, loss, seed=0))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return time.process_time() - started


def extract(folder, records, found):
    tag = pipeline("token-classification", folder, aggregation_strategy="first", stride=STRIDE, device="cpu")
    documents = load_corpus(records).documents
    tag("We used BWA.")
    started = time.process_time()
    results = [tag(document.text) for document in documents]
    seconds = time.process_time() - started
    with Path(found).open("w") as file:
        for document, entities in zip(documents, results, strict=True):
            mentions = tuple(
                Mention(f"T{number}", each["entity_group"], start, end, document.text[start:end])
                for number, each in enumerate(entities, 1)
                for start, end in [(int(each["start"]), int(each["end"]))]
            )
            file.write(to_line(replace(document, mentions=mentions, relations=())))
    return seconds


if __name__ == "__main__":
    print({"train": train, "extract": extract}[sys.argv[1]](*sys.argv[2:]))
