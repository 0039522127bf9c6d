"""Running the encoder over many sentences, as fast as the hardware allows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from jpgraph.model.batches import Batch, by_length
from jpgraph.model.corpus import Corpus
from jpgraph.model.heads import Encoding
from jpgraph.model.span_model import SpanModel
from jpgraph.progress import progress

BATCHES_PER_THREAD = 3
MAX_WORKERS = 8
"""More would mostly wait for the interpreter lock."""


def each_batch[T](
    model: SpanModel, corpus: Corpus, sentences: Tensor, read: Callable[[Batch, Encoding], T]
) -> list[T]:
    """Encode the sentences in batches of similar length, and give what `read` makes of each.

    On the CPU, given enough batches, each core takes its own: it then never waits for the others,
    or for Python. torch's number of threads is lowered meanwhile.
    """

    def work(rows: Tensor) -> T:
        with torch.inference_mode(), model.autocast():
            batch = Batch.build(corpus, sentences[rows], model.word_pieces)
            return read(batch, model(batch))

    batches, threads = by_length(corpus.lengths[sentences], model.device), torch.get_num_threads()
    workers = min(threads, MAX_WORKERS, len(batches) // BATCHES_PER_THREAD)
    if workers < 2 or model.device.type != "cpu":
        return list(map(work, progress(batches, "Encoding")))
    pool = ThreadPoolExecutor(workers, "encoder", torch.set_num_threads, (threads // workers,))
    try:
        futures = [pool.submit(work, rows) for rows in batches]
        return [future.result() for future in progress(futures, "Encoding")]
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
