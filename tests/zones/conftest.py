import pytest

from kbner.pipeline.zones.train import train_zones
from tests import tiny
from tests.zones.papers import paper


@pytest.fixture(scope="session")
def zone_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zones") / "corpus"
    tiny.write_jsonl(folder / "train.jsonl", map(paper, range(16)))
    tiny.write_jsonl(folder / "dev.jsonl", map(paper, range(100, 104)))
    return folder


@pytest.fixture(scope="session")
def zone_model(tmp_path_factory, zone_corpus, tiny_encoder):
    folder = tmp_path_factory.mktemp("zones") / "model"
    train_zones(zone_corpus, folder, encoder=tiny_encoder, epochs=30)
    return folder
