#!/usr/bin/env bash
# The ablation table of docs/results.md. It takes some hours on one core, and resumes if it is run again.
#     KBNER_DATA=... benchmarks/ablation.sh KB.db WORK_FOLDER
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
db="$(realpath "$1")"
corpora="$(realpath "$KBNER_DATA")/corpora"
minilm=sentence-transformers/all-MiniLM-L6-v2
mkdir -p "$2"
cd "$2"

ln -sfn "$corpora/somesci" somesci
ln -sf "$corpora/softcite/softcite_corpus_pmc-compact.tei.xml" softcite.xml
[ -d fitted ] || python "$here/token_variants.py" "$db" "$minilm" "$corpora/biotoflow"
[ -f adapted/config.json ] ||
  kbner adapt somesci/train --db "$db" --encoder google-bert/bert-base-uncased --tokens 60000 --out adapted

compare() {
  local seeds="$1" only=()
  shift
  for arm in "$@"; do only+=(--only "$arm"); done
  kbner compare "$corpora/biotoflow" --db "$db" --arms "$here/ablation.toml" --seeds "$seeds" --out runs "${only[@]}"
}

compare 1,2 "no knowledge" "default" "default, no habits" "RoBERTa" "cased BERT" "vote of BERT and RoBERTa"
compare 1,2 "quick, no knowledge" "quick" "quick, tokens" "quick, swapped names" \
  "quick, test names hidden" "quick, test names restored"
compare 1 "quick" "quick, adapted"
compare 1 "MiniLM, frozen" "MiniLM, tokens, frozen" "MiniLM, chosen tokens" "MiniLM, fitted tokens" \
  "MiniLM, fine-tuned" "MiniLM, tokens, fine-tuned" "MiniLM, tokens, new rows and a shared vector"
compare 1 "MiniLM, quick" "MiniLM, SoftCite converted" "MiniLM, SoftCite silver" \
  "MiniLM, SoMeSci converted" "MiniLM, SoMeSci negatives"
