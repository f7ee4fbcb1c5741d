"""A document's mentions, from one question about each of its passages."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from kbner.document import Document, Mention
from kbner.fewshot.answers import Place, align
from kbner.fewshot.examples import Examples, passages
from kbner.fewshot.prompt import Prompt
from kbner.fewshot.replies import LanguageModel, Replies
from kbner.fewshot.settings import FewShotSettings
from kbner.injection.match_features import is_ordinary
from kbner.kb.snapshot import Snapshot

# Raise this when the same settings would give other mentions, so that stored runs are not reused.
METHOD_VERSION = 1
# A reply has no chances in it, but a mention with no score would pass for a person's.
_SCORE = 1.0
_PASSAGES_AT_ONCE = 256


def open_language_model(settings: FewShotSettings, device: str, precision: str) -> LanguageModel:
    """Import only what is needed: an endpoint needs no torch."""
    if settings.endpoint:
        from kbner.fewshot.endpoint import Endpoint

        return Endpoint(settings)
    from kbner.encoding.device import Device
    from kbner.fewshot.local import LocalModel

    return LocalModel(settings, Device.choose(device, precision))


class Finder:
    def __init__(self, settings: FewShotSettings, annotated: Sequence[Document], llm: LanguageModel) -> None:
        self.labels = sorted({mention.label for example in annotated for mention in example.mentions})
        self._settings, self._examples, self._replies = settings, Examples(annotated), Replies(llm)

    def find(self, document: Document, snapshot: Snapshot | None, counts: Counter[str]) -> tuple[Mention, ...]:
        """`counts` is told what became of each answer. If any passage gets no reply, this raises KbnerError."""
        settings, text = self._settings, document.mined_text
        hints = partial(_known_names, snapshot) if snapshot and settings.hints else None
        prompt = Prompt(self.labels, settings.definitions, hints)
        spans = list(passages(text))
        places: list[Place] = []
        for first in range(0, len(spans), _PASSAGES_AT_ONCE):
            asked = {start: text[start:end] for start, end in spans[first : first + _PASSAGES_AT_ONCE]}
            questions = [prompt.question(each, self._examples.nearest(each, settings.shots)) for each in asked.values()]
            for (offset, passage), reply in zip(asked.items(), self._replies.to(questions), strict=True):
                found = align(reply, passage, self.labels, counts)
                places += ((offset + start, offset + end, label) for start, end, label in found)
        places.sort(key=lambda place: (place[0], -place[1], place[2]))
        return tuple(
            Mention(f"T{number}", label, start, end, text[start:end], _SCORE)
            for number, (start, end, label) in enumerate(places, 1)
        )


def _known_names(snapshot: Snapshot, text: str) -> list[str]:
    names = dict.fromkeys(text[start:end] for start, end in snapshot.matcher.find(text))
    return [name for name in names if any(map(str.isalpha, name)) and not is_ordinary(name, snapshot)]
