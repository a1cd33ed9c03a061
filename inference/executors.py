"""Where independent jobs run: on the local cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import loky

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.secrets import redacted

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_CONNECT_SECONDS = 10
_MOST_WORKERS = 10_000


class Workers(NamedTuple):
    executor: Executor
    size: int


@contextmanager
def workers_of(
    count: int | None = None, cluster: str | None = None, processes: bool = False
) -> Iterator[Workers]:
    """Threads suit compiled jobs, which release the GIL. Jobs in Python need `processes`.

    `cluster` is a Dask scheduler's address. It runs a lost worker's jobs again elsewhere. By
    default every core, or every thread of the cluster, is used.
    """
    if count is not None and not 1 <= count <= _MOST_WORKERS:
        raise InputError(f"workers is {count}. Give 1 to {_MOST_WORKERS:,}.")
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
    count = count or loky.cpu_count()
    if processes:  # they outlive the call for a while, so that the next finds them warm
        yield Workers(loky.get_reusable_executor(count, env=_ONE_THREAD), count)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)
