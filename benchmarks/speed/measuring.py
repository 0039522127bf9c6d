"""Timing a contender, in a process of its own so that its peak memory is its own."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from benchmarks.machine import peak_gigabytes
from benchmarks.timings import Row

PASSES = 5
PATIENCE = 8.0
"""The seconds after which no further pass begins."""


def clock() -> float:
    """The time, once a GPU that is in use has finished its queue."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def median_seconds(work: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < PASSES and sum(seconds) < PATIENCE:
        start = clock()
        work()
        seconds.append(clock() - start)
    return statistics.median(seconds)


def isolated(contender: Callable[..., Row], *arguments: object) -> Row:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, contender, *arguments).result()


def compared(rows: dict[str, Row], rate: bool = False) -> list[Row]:
    """A table with each contender's speed as a multiple of the first one's."""
    key, sign = ("Sentences a second", 1) if rate else ("Seconds", -1)
    first = next(iter(rows.values()))[key]
    return [
        {"Contender": name, key: row[key], "Ratio": (row[key] / first) ** sign} | row
        for name, row in rows.items()
    ]


def _with_peak(contender: Callable[..., Row], *arguments: object) -> Row:
    return contender(*arguments) | {"Peak GB": peak_gigabytes()}
