"""Measures linking on SoMeSci's gold mentions, against the identity that its annotators gave each.

    KBNER_DATA=... python benchmarks/linking.py KB.db [--show]

`benchmarks/replay.py` builds the knowledge base. Two measures are printed for each split:

- By homepage: the mentions whose identity URL is some entry's homepage. A right link reaches that entry's tool.
- Every link: also those on mentions whose identity is no entry's homepage, which is mostly a Wikidata item. These are
  judged by `linking_verdicts.py`. One with no verdict counts as wrong, and `--show` lists it.
"""

import json
import os
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.linking_verdicts import RIGHT, WRONG
from kbner.corpus.annotated import read_annotated
from kbner.kb.grouping import homepage_key
from kbner.kb.link_kinds import learn_link_kinds
from kbner.kb.linker import Linker
from kbner.pipeline.sources import snapshot_of


def read_identities(folder):
    """Return each (paper, name)'s identity, leaving out the few names that are two things in one paper."""
    identities = defaultdict(set)
    for record in map(json.loads, (folder / "links.jsonl").read_text(encoding="utf-8").splitlines()):
        identities[record["paper_id"].rpartition("/")[2], record["mention"]].add(record["link"])
    return {key: links.pop() for key, links in identities.items() if len(links) == 1}


def entries_by_homepage(snapshot):
    found = defaultdict(set)
    for tool in snapshot.tools:
        for key in {homepage_key(entry.homepage) for entry in tool} - {""}:
            found[key] |= {(entry.source, entry.id) for entry in tool}
    return found


def judge(documents, identities, homes):
    """Count mentions by (how their identity is known, outcome), and list those that are not right."""
    counts, faults = Counter(), Counter()
    for document in documents:
        for mention in document.mentions:
            if not (identity := identities.get((document.id, mention.text))):
                continue
            wanted = homes.get(homepage_key(identity))
            verdict = f"{mention.text.lower().replace(' ', '_')}>{mention.links[0].id}" if mention.links else ""
            if not mention.links:
                outcome = "unlinked"
            elif wanted:
                outcome = "right" if wanted & {(link.source, link.id) for link in mention.links} else "wrong"
            else:
                outcome = "wrong" if verdict in WRONG else "right" if verdict in RIGHT else "unjudged"
            counts[bool(wanted), outcome] += 1
            if outcome in ("wrong", "unjudged"):
                faults[bool(wanted), outcome, verdict, identity, mention.links[0].source] += 1
    return counts, faults


def report(name, counts):
    right, wrong, missed = (counts[True, outcome] for outcome in ("right", "wrong", "unlinked"))
    print(
        f"{name}, by homepage: {right + wrong + missed} of {counts.total()} mentions, {right + wrong} linked, "
        f"precision {right / (right + wrong):.1%}, recall {right / (right + wrong + missed):.1%}"
    )
    others = counts[False, "right"] + counts[False, "wrong"] + counts[False, "unjudged"]
    print(
        f"{name}, every link: {others} more linked ({counts[False, 'right']} right, {counts[False, 'unjudged']} "
        f"unjudged), {counts[False, 'unlinked']} not, precision "
        f"{(right + counts[False, 'right']) / (right + wrong + others):.1%}"
    )


def main(db, show):
    folder = Path(os.environ["KBNER_DATA"], "corpora", "somesci")
    snapshot, identities = snapshot_of(db), read_identities(folder)
    homes = entries_by_homepage(snapshot)
    splits = {split: [document for document, _ in read_annotated(folder / split)] for split in ("train", "dev")}
    linker = Linker(snapshot, learn_link_kinds(splits["train"], snapshot))
    total = Counter()
    for split, documents in splits.items():
        began = time.process_time()
        linked = [linker.link(document) for document in documents]
        print(f"{split}: {len(documents)} documents in {time.process_time() - began:.2f} s CPU")
        counts, faults = judge(linked, identities, homes)
        report(split, counts)
        total += counts
        if show:
            for fault, count in sorted(faults.items()):
                print("  ", count, *fault)
    report("both", total)


if __name__ == "__main__":
    main(sys.argv[1], "--show" in sys.argv)
