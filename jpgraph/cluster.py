"""Running a model over chunks of documents on Ray Data."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Any
from urllib.parse import urlsplit

from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.parcel import Parcel

CHUNKS_PER_WORKER = 32
"""The input is handed over in waves of this size, so that it need not fit in memory."""

WORKER_GIGABYTES = 2.5
CONNECT_SECONDS = 10

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_BACKEND_LOG_LEVEL": "fatal",
}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # Despite its name, on Linux too.


def on_ray[Model, Result](
    address: str,
    work: Callable[[Model, list[Document]], Result],
    model: Parcel[Model],
    chunks: Iterable[list[Document]],
    use_gpus: bool,
) -> Iterator[Result]:
    """What `work` makes of each chunk, in order. Ray gives a lost worker's chunks to another."""
    with _connected(address) as ray:
        resources = ray.cluster_resources()
        workers, needs = _workers(resources, use_gpus)
        shared = ray.put(model)
        for wave in batched(chunks, CHUNKS_PER_WORKER * workers, strict=False):
            rows = [{"payload": pickle.dumps(chunk)} for chunk in wave]
            dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                _Worker,
                fn_constructor_args=(work, [shared]),
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(workers, len(rows))),
                **needs,
            )
            dataset.context.execution_options.preserve_order = True
            yield from (pickle.loads(row["payload"]) for row in dataset.iter_rows())


class _Worker:
    def __init__(self, work: Callable[[Any, list[Document]], object], model: list[Any]) -> None:
        import ray

        self.work, self.model = work, ray.get(*model).opened()

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"payload": pickle.dumps(self.work(self.model, pickle.loads(row["payload"])))}


def _workers(resources: dict[str, float], use_gpus: bool) -> tuple[int, dict[str, int]]:
    """One for each GPU, or else one for each core, or for a few cores if memory is short."""
    if use_gpus and resources.get("GPU"):
        return int(resources["GPU"]), {"num_gpus": 1}
    cores = max(1, int(resources.get("CPU", 0)))
    count = max(1, min(cores, int(resources.get("memory", 0) / 1e9 / WORKER_GIGABYTES)))
    return count, {"num_cpus": cores // count}


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A connection that the caller's program has made is used, and left open."""
    os.environ.update(_QUIET | (_LOOPBACK_ONLY if address == "local" else {}))
    try:
        import ray.data
    except ImportError:
        raise InputError('Ray is an extra. Install it with: pip install ".[ray]"') from None
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    if ray.is_initialized():
        yield ray
        return
    private: dict[str, Any] = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        if (head := urlsplit(f"//{address}")).port:  # Ray would try a wrong one for many minutes.
            socket.create_connection((head.hostname, head.port), CONNECT_SECONDS).close()
        ray.init(
            address,
            logging_level=logging.ERROR,
            log_to_driver=False,
            **(private if address == "local" else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join a Ray cluster at {address}: {error}") from None
    try:
        yield ray
    finally:
        ray.shutdown()
