"""A language model as a member of a comparison. Its mentions are stored as certain tags, like any model's chances."""

import time
from collections import Counter
from dataclasses import asdict, replace

import numpy as np

from kbner.corpus.dataset import Documents
from kbner.encoding.device import Device
from kbner.encoding.words import split_words
from kbner.fewshot.examples import annotated_passages
from kbner.fewshot.finder import METHOD_VERSION, Finder
from kbner.fewshot.replies import LanguageModel
from kbner.fewshot.settings import FewShotSettings
from kbner.kb.snapshot import Snapshot
from kbner.ner.chain import TAG_COUNT
from kbner.ner.channels import Channels
from kbner.pipeline.comparison.store import Fit
from kbner.progress import track


def few_shot_settings(settings: FewShotSettings, snapshot: Snapshot | None, device: Device) -> dict[str, object]:
    """Return what decides its predictions, the data aside. The seed does not, so all seeds share one run."""
    return asdict(settings) | {
        "method": f"few-shot {METHOD_VERSION}",
        "llm": settings.llm_identity,
        "bfloat16": device.bfloat16 and not settings.endpoint,
        "knowledge_base": snapshot.fingerprint if snapshot and settings.hints else None,
        "hide_test_names": "never",
    }


def ask(
    settings: FewShotSettings, llm: LanguageModel, train: Documents, test: Documents, snapshot: Snapshot | None
) -> Fit:
    started = time.perf_counter()
    finder = Finder(settings, annotated_passages(train), llm)
    channels = Channels(tuple((label, 0) for label in finder.labels))
    answers: Counter[str] = Counter()
    probabilities = []
    for document in track(test, "Documents"):
        found = replace(document, mentions=finder.find(document, snapshot, answers), relations=())
        probabilities.append(np.eye(TAG_COUNT, dtype=np.float32)[channels.tags(found, split_words(found.mined_text))])
    return Fit(channels, probabilities, time.perf_counter() - started, answers)
