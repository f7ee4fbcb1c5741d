"""A language model's few-shot score on one fold of BioToFlow, through `kbner compare`.

    KBNER_DATA=... python benchmarks/few_shot.py OUT [LLM [FOLD]]

Replies are cached under $KBNER_CACHE, so the time means something only on the first run.
"""

import json
import os
import sys
import time
from pathlib import Path

import kbner
from kbner.corpus.dataset import load_corpus
from kbner.corpus.jsonl import to_line
from kbner.progress import show_notices


def main(out, llm="HuggingFaceTB/SmolLM2-135M-Instruct", fold=0):
    show_notices()
    folder, corpus = Path(out), Path(os.environ["KBNER_DATA"], "corpora", "biotoflow")
    folder.mkdir(parents=True, exist_ok=True)
    test = sorted(load_corpus(corpus).documents, key=lambda document: document.id)[int(fold) :: 4]
    (folder / "test.jsonl").write_text("".join(map(to_line, test)), encoding="utf-8")
    (folder / "arms.toml").write_text(f"[arms.five-shot]\nllm = {json.dumps(llm)}\n", encoding="utf-8")
    started = time.process_time()
    result = kbner.compare(
        corpus, folder / "comparison", arms=folder / "arms.toml", test=folder / "test.jsonl", seeds=[1]
    )
    seconds, words = time.process_time() - started, sum(len(document.text.split()) for document in test)
    print(f"{result.protocol}; {result.gold['Overall']:,} mentions in {words:,} words; {seconds:.0f} CPU seconds.")
    for label in ("Overall", "Tool"):
        for mode, figure in result.arms[0].figures[label].items():
            print(
                f"{label}, {mode}: precision {figure.precision:.1f}, recall {figure.recall:.1f}, F1 {figure.mean:.1f}"
            )
    print(*result.caveats, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
