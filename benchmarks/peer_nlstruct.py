"""NLStruct 0.2.0, as `speed.py` drives it. It runs in an environment of its own, so it imports nothing of kbner.

    python peer_nlstruct.py train BRAT_FOLDER ENCODER MODEL_FILE STEPS
    python peer_nlstruct.py extract MODEL_FILE RECORDS.jsonl FOUND.jsonl

Each prints its CPU seconds last. Those of `extract` leave out loading the model.
"""

import functools
import json
import sys
import time
from pathlib import Path

import torch

# NLStruct was written for a torch that had named tensors, and its model file, made just above, is a pickle.
torch.Tensor.names = property(lambda tensor: (None,) * tensor.ndim, lambda tensor, names: None)
torch.Tensor.rename = lambda tensor, *names: tensor
torch.load = functools.partial(torch.load, weights_only=False)


def train(corpus, encoder, model_file, steps):
    from nlstruct.recipes import train_ner

    # It cannot train without scoring something as it goes, so it gets the least that there can be.
    dummy = Path("dummy")
    dummy.mkdir(exist_ok=True)
    (dummy / "a.txt").write_text("We used BWA.")
    (dummy / "a.ann").write_text("T1\tTool 8 11\tBWA\n")
    started = time.process_time()
    model = train_ner(
        {"train": corpus, "val": str(dummy)},
        seed=1,
        bert_name=encoder,
        bert_lower=True,
        max_steps=int(steps),
        accelerator="cpu",
        return_model=True,
    )
    seconds = time.process_time() - started
    model.save_pretrained(model_file)
    return seconds


def extract(model_file, records, found):
    from nlstruct import load_pretrained

    model = load_pretrained(model_file)
    documents = [json.loads(line) for line in Path(records).read_text().splitlines()]
    started = time.process_time()
    results = list(model.predict([{"doc_id": each["id"], "text": each["text"]} for each in documents]))
    seconds = time.process_time() - started
    with Path(found).open("w") as file:
        for document, result in zip(documents, results, strict=True):
            mentions = []
            for number, entity in enumerate(result["entities"], 1):
                start, end = entity["fragments"][0]["begin"], entity["fragments"][-1]["end"]
                label = entity["label"] if isinstance(entity["label"], str) else entity["label"][0]
                quoted = document["text"][start:end]
                mentions.append({"id": f"T{number}", "label": label, "start": start, "end": end, "text": quoted})
            print(json.dumps({"id": document["id"], "text": document["text"], "mentions": mentions}), file=file)
    return seconds


if __name__ == "__main__":
    print({"train": train, "extract": extract}[sys.argv[1]](*sys.argv[2:]))
