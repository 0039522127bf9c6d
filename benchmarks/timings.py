"""Tables of timings: their files, and their form in the docs."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import machine
from jpgraph.files import write_text

type Row = dict[str, Any]

FOLDER = Path(__file__).parent / "results" / "speed"


def record(name: str, rows: list[Row], folder: Path = FOLDER) -> None:
    """Write a table with the commit and the hardware that gave it, and print it."""
    path = folder / f"{name}.json"
    result = {"commit": machine.commit(), "hardware": machine.hardware(), "rows": rows}
    write_text(path, json.dumps(result, indent=1) + "\n")
    print(f"\n{name}\n\n{markdown(path)}", flush=True)


def markdown(path: Path) -> str:
    rows = json.loads(path.read_bytes())["rows"]
    cells = pd.DataFrame([{key: _cell(value) for key, value in row.items()} for row in rows])
    return cells.fillna("").to_markdown(index=False, disable_numparse=True)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    assert isinstance(value, int | float)
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 1e-3 else f"{value:.1e}"
