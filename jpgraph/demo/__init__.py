"""A small corpus about what animals eat and where they live, model-written and model-labelled."""

from pathlib import Path

from jpgraph.config import SMALL_ENCODER, Settings
from jpgraph.formats import read
from jpgraph.pipeline import Result, train

FOLDER = Path(__file__).parent

SETTINGS = Settings.resolve({"encoder": SMALL_ENCODER, "estimate": False})

NEW_SENTENCES = [
    "Brown hyenas in Namibia prey on fur seals.",
    "Blueberries are eaten by black bears.",
    "The forests of Vietnam are home to the saola.",
]


def train_demo(out: Path) -> Result:
    labeled, unlabeled = read(FOLDER / "labeled.jsonl"), read(FOLDER / "unlabeled.txt")
    return train(labeled, unlabeled, out, test=read(FOLDER / "test.jsonl"), settings=SETTINGS)
