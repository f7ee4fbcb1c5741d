"""A language model that transformers runs on this machine. No code is ever fetched or run."""

import re
from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from kbner.encoding.device import Device
from kbner.encoding.loading import quietly
from kbner.errors import KbnerError, first_line
from kbner.fewshot.answers import Reply
from kbner.fewshot.prompt import Question
from kbner.fewshot.settings import FewShotSettings

# Each step of writing reads all the weights, whether for one reply or for several.
_QUESTIONS_PER_BATCH = 8


class LocalModel:
    def __init__(self, settings: FewShotSettings, device: Device) -> None:
        self._name, self._device = settings.llm, device
        dtype = torch.bfloat16 if device.bfloat16 else torch.float32
        try:
            with quietly():
                self._tokenizer = AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
                if not self._tokenizer.chat_template:
                    raise ValueError("it has no chat template")
                self._model = AutoModelForCausalLM.from_pretrained(
                    self._name, dtype=dtype, trust_remote_code=False, use_safetensors=True
                )
        except Exception as error:  # the loaders of each file format raise their own types
            raise KbnerError(
                f"The language model {self._name} cannot be loaded ({first_line(error)[:160]}). "
                "Give an instruction-tuned one, by its Hugging Face name or its folder."
            ) from None
        self._model.to(device.torch_device).eval()
        self.identity = [settings.llm_identity, device.bfloat16]
        own = self._model.generation_config.eos_token_id
        ends = [*(own if isinstance(own, list) else [own]), self._tokenizer.eos_token_id]
        self._ends = [end for end in dict.fromkeys(ends) if end is not None]
        # Whatever sampling or penalty the model ships with is dropped: an answer has to repeat the text.
        self._model.generation_config = GenerationConfig(eos_token_id=self._ends, pad_token_id=self._ends[0])
        markers = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        self._marker_opening = re.compile(f"(?={'|'.join(map(re.escape, markers)) or '(?!)'}).")

    def answer(self, questions: Sequence[Question]) -> Iterator[tuple[int, Reply]]:
        order = sorted(range(len(questions)), key=lambda number: questions[number].most_tokens)
        for start in range(0, len(order), _QUESTIONS_PER_BATCH):
            numbers = order[start : start + _QUESTIONS_PER_BATCH]
            yield from zip(numbers, self._write([questions[number] for number in numbers]), strict=True)

    def tokens(self, question: Question) -> list[int]:
        """Only the chat template may put in special tokens, however this model spells them."""
        messages = [{**m, "content": self._marker_opening.sub(r"\g<0> ", m["content"])} for m in question.messages]
        with quietly():
            text = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
            return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _write(self, questions: Sequence[Question]) -> Iterator[Reply]:
        prompts = [self.tokens(question) for question in questions]
        width, most = max(map(len, prompts)), max(question.most_tokens for question in questions)
        if width + most > (room := getattr(self._model.config, "max_position_embeddings", width + most)):
            raise KbnerError(
                f"A question needs {width + most:,} tokens, and {self._name} has {room:,}. Give fewer shots."
            )
        ids = torch.full((len(prompts), width), self._ends[0])
        mask = torch.zeros_like(ids)
        for row, prompt in enumerate(prompts):
            ids[row, -len(prompt) :], mask[row, -len(prompt) :] = torch.tensor(prompt), 1
        device = self._device.torch_device
        with quietly(), torch.inference_mode():
            written = self._model.generate(ids.to(device), attention_mask=mask.to(device), max_new_tokens=most)
        for question, row in zip(questions, written[:, width:].tolist(), strict=True):
            tokens = row[: question.most_tokens]
            end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
            yield Reply(str(self._tokenizer.decode(tokens[:end], skip_special_tokens=True)), cut_off=end is None)
