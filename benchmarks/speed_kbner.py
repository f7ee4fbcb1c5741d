"""kbner's extraction, timed as `speed.py` times its peers'.

    python speed_kbner.py PRECISION MODEL RECORDS.jsonl FOUND.jsonl

It prints the share of the time spent outside the encoder, and the CPU seconds. The heads count as outside.
"""

import sys
import time
from pathlib import Path

import kbner
from kbner.corpus.inputs import Inputs
from kbner.corpus.jsonl import to_line

precision, folder, records, found = sys.argv[1:]
model, documents = kbner.load(folder, precision=precision, device="cpu"), list(Inputs([records]))
model.extract("We used BWA.")
[encoder] = model.encoders
encode, encoding = encoder.encode, 0.0


def timed_encode(windows):
    global encoding
    before = time.process_time()
    for vectors in encode(windows):
        encoding += time.process_time() - before
        yield vectors
        before = time.process_time()


encoder.encode = timed_encode
started = time.process_time()
results = list(model.extract_many(documents))
seconds = time.process_time() - started
Path(found).write_text("".join(map(to_line, results)))
print(1 - encoding / seconds, seconds)
