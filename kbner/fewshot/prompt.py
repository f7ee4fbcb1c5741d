"""The conversation that asks for one passage's mentions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from kbner.document import Document

NOTHING = "none"

# How the markers of chat formats open: <|im_end|>, </s>, <start_of_turn>, <<SYS>>, [INST] and their like.
_MARKER_OPENING = re.compile(r"<(?=[|｜/<A-Za-z])|\[(?=/?[a-z]?[A-Z_]{3,}\])")

Message = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Question:
    """No true answer is longer than `most_tokens`, and a small model that repeats itself would never stop."""

    messages: Sequence[Message]
    most_tokens: int


class Prompt:
    """`known_names`, when given, lists the knowledge base's names in a text."""

    def __init__(
        self, labels: Sequence[str], definitions: Mapping[str, str], known_names: Callable[[str], list[str]] | None
    ) -> None:
        self._known_names = known_names
        defined = [f"{label}: {definitions[label]}" if label in definitions else label for label in labels]
        lines = [
            "Find the named entities in each text from a scientific paper. The labels are:",
            *(map(as_text, defined) if definitions else [as_text(", ".join(labels))]),
            "Answer with one line for each distinct entity: its label, a colon, and its exact words from the text. "
            f"An entity may lie inside another. If there are no entities, answer {NOTHING}.",
        ]
        if known_names:
            lines.append("Known names are words of the text that a registry lists. They may or may not be entities.")
        self._task = "\n".join(lines)

    def question(self, passage: str, examples: Sequence[Document]) -> Question:
        messages = []
        for example in examples:
            answer = dict.fromkeys(as_text(f"{mention.label}: {mention.text}") for mention in example.mentions)
            messages += [self._turn(example.text), {"role": "assistant", "content": "\n".join(answer) or NOTHING}]
        messages.append(self._turn(passage))
        # Some chat formats have no system role, so the task opens the first turn.
        messages[0]["content"] = f"{self._task}\n\n{messages[0]['content']}"
        return Question(messages, 32 + len(passage) // 2)

    def _turn(self, text: str) -> dict[str, str]:
        content = f"Text: {as_text(text)}"
        if self._known_names:
            content += f"\nKnown names: {as_text('; '.join(self._known_names(text))) or NOTHING}"
        return {"role": "user", "content": content}


def as_text(text: str) -> str:
    """Put text on one line, and break up whatever could pass for a marker. Answers are aligned ignoring blanks."""
    return _MARKER_OPENING.sub(r"\g<0> ", " ".join(text.split()))
