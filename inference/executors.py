"""Where independent jobs run: on the local cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.secrets import redacted

_CONNECT_SECONDS = 10
MOST_WORKERS = 10_000
_FEW_GENES = 400
_Outcome = TypeVar("_Outcome")

Each = Callable[[Callable[[int], Any], Sequence[int]], list[Any]]
"""`each_gene`, with its options chosen."""


class Workers(NamedTuple):
    executor: Executor
    size: int


def usable_cores() -> int:
    """Those that this process may run on, where the system says so; otherwise all."""
    import psutil  # a small fit never gets here

    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    return len(allowed) if allowed else psutil.cpu_count() or 1


@contextmanager
def workers_of(count: int | None = None, cluster: str | None = None) -> Iterator[Workers]:
    """Local workers are threads, which suit compiled jobs because those release the GIL.

    `cluster` is a Dask scheduler's address. It runs a lost worker's jobs again elsewhere. By
    default every core, or every thread of the cluster, is used.
    """
    if count is not None and not 1 <= count <= MOST_WORKERS:
        raise InputError(f"workers is {count}. Give 1 to {MOST_WORKERS:,}.")
    if cluster:
        with needs_extra("cluster"):
            from distributed import Client
        try:
            client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(redacted(f"No Dask scheduler answers at {cluster}: {error}")) from None
        with client:
            threads = max(1, sum(client.nthreads().values()))
            yield Workers(client.get_executor(pure=False), count or threads)
        return
    count = count or usable_cores()
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)


def each_gene(
    job: Callable[[int], _Outcome],
    genes: Sequence[int],
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[_Outcome]:
    """The job's outcomes, in order. A few genes are not worth the hand-over to other threads."""
    if len(genes) < _FEW_GENES and not cluster and workers is None:
        return in_turn(job, genes)
    outcomes: list[_Outcome] = []
    with workers_of(workers, cluster) as pool:
        size = 1 + len(genes) // (pool.size * (4 if cluster else 32))  # a cluster is sent the data
        batches = [genes[start : start + size] for start in range(0, len(genes), size)]
        for batch in pool.executor.map(partial(in_turn, job), batches):
            outcomes += batch
            if progress:
                progress(len(outcomes), len(genes))
    return outcomes


def in_turn(job: Callable[[int], _Outcome], genes: Sequence[int]) -> list[_Outcome]:
    return list(map(job, genes))
