"""Loading tokenizers and weights by name or from a folder. No code is ever fetched or run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoModelForPreTraining, AutoTokenizer
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from kbner.errors import KbnerError, UsageError, first_line

# A cased vocabulary has far more capitalised entries than this; an uncased one only its [SPECIAL] tokens.
_CASED_SHARE = 0.02


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' reports on unused heads: what matters about the weights is checked here."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # Only transformers' own bars: the hub's download bars stay on.
    hook = transformers.logging.set_tqdm_hook(
        lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        transformers.logging.set_tqdm_hook(hook)


def load_tokenizer(name: str) -> Any:
    with _explained(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder or not hasattr(config, "max_position_embeddings"):
            raise ValueError(f"it is a {config.model_type} model")
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        vocabulary = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
        if len(vocabulary) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no vocabulary file")
        # With no tokenizer config, as in SciBERT's folders, transformers lower-cases whatever the vocabulary is.
        if getattr(tokenizer, "do_lower_case", False) and "do_lower_case" not in get_tokenizer_config(name):
            capitalised = sum(token != token.lower() and not token.startswith("[") for token in vocabulary)
            if capitalised > _CASED_SHARE * len(vocabulary):
                tokenizer = AutoTokenizer.from_pretrained(name, do_lower_case=False, trust_remote_code=False)
        tokenizer.model_max_length = max_window(config)
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        return tokenizer


def load_body(name: str, depth: int | None = None) -> Any:
    """Load an encoder without any head, and with only its lowest `depth` layers if that is given."""
    with _explained(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if depth is not None:
        if not 1 <= depth <= config.num_hidden_layers:
            raise UsageError(
                f"{name} has {config.num_hidden_layers} layers, so it cannot keep {depth}. Change --layers."
            )
        config.num_hidden_layers = depth
        if hasattr(config, "layer_types"):
            config.layer_types = config.layer_types[:depth]
    with _explained(name):
        model, missing = _load(AutoModel, name, config=config)
        if lacking := [key for key in missing if not key.startswith("pooler.")]:
            raise ValueError(f"its weights lack {min(lacking)}")
        if missing:
            model.pooler = None  # rather than keep, and later save, random weights
        return model


def load_with_heads(name: str) -> Any:
    """Load an encoder with every pre-training head that its checkpoint holds."""
    with _explained(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        for auto in (AutoModelForPreTraining, AutoModelForMaskedLM):
            if type(config) in auto._model_mapping:
                model, missing = _load(auto, name)
                if not missing:
                    return model
    return load_body(name)


def load_masked_lm(name: str, seed: int) -> tuple[Any, bool]:
    """Load an encoder for masked-LM training, and say whether its head is trained or new."""
    load_body(name)
    torch.manual_seed(seed)
    with _explained(name):
        model, missing = _load(AutoModelForMaskedLM, name)
        return model, not missing


def save_encoder(model: Any, tokenizer: Any, folder: Path) -> None:
    with quietly():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def max_window(config: Any) -> int:
    """Return the most tokens that the position table takes. Tokenizers' own claims run from 128 to 1e30."""
    # These families start counting positions after the padding id.
    reserved = (
        config.pad_token_id + 1 if any(name in config.model_type for name in ("roberta", "camembert", "mpnet")) else 0
    )
    return int(config.max_position_embeddings - reserved)


def _load(auto: Any, name: str, **options: Any) -> tuple[Any, set[str]]:
    model, report = auto.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False, **options
    )
    return model.eval(), set(report["missing_keys"])


@contextmanager
def _explained(name: str) -> Iterator[None]:
    path = Path(name)
    if not path.is_dir() and (
        path.is_absolute() or name.startswith((".", "~")) or name.count("/") > 1 or path.exists()
    ):
        raise UsageError(f"{name} is not a folder. Give --encoder an encoder's folder or a Hugging Face name.")
    try:
        with quietly():
            yield
    except Exception as error:  # the loaders of each file format raise their own types, some a bare Exception
        if path.is_dir():
            advice = "Restore the folder, or give a BERT, RoBERTa or ModernBERT family encoder."
        else:
            advice = (
                "Check the name and the network, or give --encoder a folder or another name, "
                "such as google-bert/bert-base-uncased."
            )
        raise KbnerError(f"The encoder {name} cannot be loaded ({first_line(error)[:160]}). {advice}") from None
