"""Real encoders small enough to train in a test, and a generated corpus for them."""

import json
import random
import re
import string
from itertools import pairwise

from kbner.corpus.jsonl import to_line
from kbner.document import Document, Mention, Relation
from kbner.kb.entry import Entry, Name
from kbner.kb.store import KnowledgeBase

TOOLS = ["STAR", "BWA", "Trimmomatic", "Trim Galore", "FastQC", "kallisto", "SAMtools", "Salmon", "Bowtie2", "MultiQC"]
VERSIONS = ["2.7.10a", "0.39", "1.17", "v2.4.5", "0.11.9"]
DATA = ["raw reads", "reads", "contigs", "variants"]
ORDINARY_NAMES = ["script", "projects"]
SENTENCES = [
    "We used {Tool}.",
    "We used {Tool} {Version} on the {Data}.",
    "The {Data} were mapped with {Tool} {Version}.",
    "Then {Tool} filtered the {Data}.",
    "Both {Tool} and {Tool} ran on the cluster.",
    "An R script ran both projects.",
    "The cells were washed twice and stored.",
    "Nothing else changed between the projects.",
]
WINDOW = 48
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def annotated(id, marked):
    """Build a document from text such as "[Biblio [Tool STAR] paper]"."""
    text, opened, spans = "", [], []
    for opening, closing, plain in re.findall(r"\[([\w+-]+) |(\])|([^\[\]]+)", marked):
        text += plain
        if opening:
            opened.append((opening, len(text)))
        elif closing:
            labels, start = opened.pop()
            spans += [(start, len(text), label) for label in labels.split("+")]
    mentions = (Mention(f"T{n}", label, s, e, text[s:e]) for n, (s, e, label) in enumerate(sorted(spans), 1))
    return Document(id, text, tuple(mentions))


def toy_documents(count=12, *, seed=0, sentences=SENTENCES, tools=TOOLS, length=12):
    chance = random.Random(seed)
    fillers = {"Tool": tools, "Version": VERSIONS, "Data": DATA}

    def fill(sentence):
        return re.sub(r"\{(\w+)\}", lambda slot: f"[{slot[1]} {chance.choice(fillers[slot[1]])}]", sentence)

    documents = [
        annotated(f"paper{number:02}", " ".join(fill(chance.choice(sentences)) for _ in range(length)))
        for number in range(count)
    ]
    return [Document(d.id, d.text, d.mentions, _version_relations(d.mentions)) for d in documents]


def _version_relations(mentions):
    pairs = pairwise(mentions)
    return tuple(Relation("VersionOf", b.id, a.id) for a, b in pairs if (a.label, b.label) == ("Tool", "Version"))


def write_jsonl(path, documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(map(to_line, documents)), encoding="utf-8")
    return path


def found(document):
    return [(mention.label, mention.text) for mention in document.mentions]


def write_db(path, names, *, kind="command-line tool"):
    entries = [
        Entry(
            "imported",
            name,
            (Name(name),),
            (kind,),
            description=f"Tool {number}: a script for sequencing projects.",
            url=f"https://example.org/tools/{number}",
        )
        for number, name in enumerate(names)
    ]
    with KnowledgeBase(path, create=True) as knowledge_base:
        knowledge_base.import_entries(entries)
    return path


def wordpiece_vocabulary(*, cased=False):
    characters = (string.ascii_letters if cased else string.ascii_lowercase) + string.digits
    words = re.findall(r"[a-z]{2,}", re.sub(r"\{\w+\}", "", " ".join(SENTENCES + DATA)).lower())
    pieces = ["re", "##start", "sal", "##mon", "##ella", "bow", "##tie", "##ties", "fast", "multi", "##qc", "naive"]
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return list(
        dict.fromkeys([*special, *characters, *string.punctuation, *(f"##{c}" for c in characters), *words, *pieces])
    )


def write_encoder(folder, family="bert", *, head="masked-lm", **config):
    """Save a random encoder. `head` is "masked-lm", "pretraining" or None."""
    import torch
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    if family == "bert":
        tokenizer = hf.BertTokenizer({token: id for id, token in enumerate(wordpiece_vocabulary())})
    else:
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(
            vocab_size=330,
            special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        backend.train_from_iterator(SENTENCES * 3, trainer)
        learnt = json.loads(backend.to_str())["model"]
        tokenizer = hf.RobertaTokenizer(learnt["vocab"], [tuple(merge) for merge in learnt["merges"]])
    ids = {"pad_token_id": tokenizer.pad_token_id}
    if family == "modernbert":
        ids |= dict.fromkeys(("bos_token_id", "cls_token_id"), 0) | dict.fromkeys(("eos_token_id", "sep_token_id"), 2)
    settings = hf.AutoConfig.for_model(
        family, **{"vocab_size": len(tokenizer), "max_position_embeddings": WINDOW, **_SIZES, **ids, **config}
    )
    torch.manual_seed(0)
    auto = {"masked-lm": hf.AutoModelForMaskedLM, "pretraining": hf.AutoModelForPreTraining, None: hf.AutoModel}[head]
    auto.from_config(settings).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
