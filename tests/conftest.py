import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings as hypothesis_settings
from jpgraph_cli.app import app
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast
from typer.testing import CliRunner

import jpgraph
from jpgraph.demo import FOLDER

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
torch.set_num_threads(1)  # The tiny encoder is faster without threads.


@pytest.fixture(scope="session")
def data():
    if "JPGRAPH_DATA" not in os.environ:
        pytest.skip("JPGRAPH_DATA is not set, so the real corpora are not at hand")
    return Path(os.environ["JPGRAPH_DATA"])


@pytest.fixture(scope="session")
def labeled():
    return jpgraph.read(FOLDER / "labeled.jsonl")[:24]


@pytest.fixture(scope="session")
def unlabeled():
    return jpgraph.read(FOLDER / "unlabeled.txt")[:16]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, labeled, unlabeled):
    """A tiny, untrained BERT with a window of 64 pieces."""
    splitter = pre_tokenizers.BertPreTokenizer()
    words = {w for d in labeled + unlabeled for w, _ in splitter.pre_tokenize_str(d.text.lower())}
    letters = "abcdefghijklmnopqrstuvwxyz[]"
    special = {
        f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
    }
    pieces = [*special.values(), *sorted(words | {*letters}), *(f"##{c}" for c in letters)]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    folder = tmp_path_factory.mktemp("encoder")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def settings(encoder):
    """Enough training for the tiny encoder to memorise a few sentences."""

    def resolve(*overrides, **options):
        quiet = {"masking": 0, "swapping": 0}
        base = {
            "encoder": encoder,
            "precision": "fp32",
            "estimate": False,
            "model": {"hidden_size": 32},
            "training": {"steps": 150, "head_rate": 1e-2, "encoder_rate": 1e-3, **quiet},
            "retraining": {"steps": 6, **quiet},
        }
        return jpgraph.Settings.resolve(base, *overrides, **options)

    return resolve


@pytest.fixture(scope="session")
def finished(tmp_path_factory, labeled, unlabeled, settings):
    """The folder of a default run. Tests that change it take `run` instead."""
    folder = tmp_path_factory.mktemp("finished")
    jpgraph.train(labeled, unlabeled, folder, settings=settings())
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.fixture(scope="session")
def extractor(finished):
    return jpgraph.Extractor.from_pretrained(finished / "baseline", precision="fp32")


@pytest.fixture
def cli():
    def invoke(*arguments, code=0, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke
