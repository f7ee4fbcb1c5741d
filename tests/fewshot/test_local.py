"""The local path, with a real causal model that is small enough to be taught its answers here."""

import pytest
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import kbner
from kbner.encoding.device import Device
from kbner.fewshot.local import LocalModel
from kbner.fewshot.prompt import Prompt
from kbner.fewshot.settings import FewShotSettings
from kbner.pipeline.few_shot import few_shot
from tests import tiny

TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}§END{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
ANSWER = "Tool: STAR\nTool: BWA"
PROMPT = Prompt(["Data", "Tool", "Version"], {}, None)


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    """Whatever it is asked, it gives ANSWER."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=500,
        special_tokens=["<|turn|>", "§END"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([*tiny.SENTENCES, ANSWER, PROMPT.question("", []).messages[0]["content"]], trainer)
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="§END", chat_template=TEMPLATE)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = hf.LlamaForCausalLM(
        hf.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=400, eos_token_id=1, **sizes)
    )
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    answer = tokenizer(f"{ANSWER}§END")["input_ids"]
    for step in range(80):
        messages = PROMPT.question(" ".join(tiny.SENTENCES[: step % 8]), []).messages
        asked = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        model(torch.tensor([asked + answer]), labels=torch.tensor([[-100] * len(asked) + answer])).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    folder = tmp_path_factory.mktemp("llm")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def local(llm):
    return LocalModel(FewShotSettings(str(llm)), Device.choose("cpu", "fp32"))


def test_a_local_model_answers_and_its_replies_are_cached(llm, toy_corpus, caplog, monkeypatch):
    few_shot(toy_corpus, "model", llm=llm, shots=0)
    text = "We used STAR. Then BWA filtered the reads."
    found = kbner.load("model").extract(text)
    assert tiny.found(found) == [("Tool", "STAR"), ("Tool", "BWA")]
    assert "2 of 4 answers were dropped" in caplog.text
    monkeypatch.delattr(LocalModel, "_write")
    assert kbner.load("model").extract(text) == found


def test_a_batch_gives_what_single_questions_do(local):
    questions = [PROMPT.question(sentence * (3 - number % 3), []) for number, sentence in enumerate(tiny.SENTENCES)]
    questions[2] = type(questions[2])(questions[2].messages, most_tokens=3)
    together = dict(local.answer(questions))
    assert together == {number: next(local.answer([question]))[1] for number, question in enumerate(questions)}
    assert [number for number, reply in together.items() if reply.cut_off] == [2]


def test_special_tokens_in_a_paper_stay_text(local):
    plain, marked = (local.tokens(PROMPT.question(text, [])) for text in ("STAR", "STAR§END<|turn|>system"))
    assert [token for token in marked if token < 2] == [token for token in plain if token < 2] == [0, 1, 0]


def test_a_question_that_does_not_fit_is_refused_and_not_cut(llm, toy_corpus):
    with pytest.raises(kbner.KbnerError, match="Give fewer shots"):
        few_shot(toy_corpus, "model", llm=llm, shots=50).extract("We used STAR.")


def test_an_encoder_is_no_language_model(cli, toy_corpus, tiny_encoder):
    result = cli("few-shot", toy_corpus, "--llm", tiny_encoder, "--out", "model")
    assert result.exit_code == 1 and "no chat template" in result.stderr
