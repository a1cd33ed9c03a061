"""Where independent jobs run: on the local cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import loky

from ableloop.logic.errors import InputError, needs_extra
from ableloop.logic.secrets import redacted

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_CONNECT_SECONDS = 10


def cores(workers: int | None = None) -> int:
    """As many as asked for, or else all that this process may use."""
    if workers is not None and workers < 1:
        raise InputError(f"workers is {workers}. Give 1 or more.")
    return workers or int(loky.cpu_count())


@contextmanager
def executor(
    workers: int | None = None, cluster: str | None = None, processes: bool = False
) -> Iterator[Executor]:
    """Threads suit compiled jobs, which release the GIL. Jobs in Python need `processes`.

    `cluster` is a Dask scheduler's address. It runs a lost worker's jobs again elsewhere.
    """
    if cluster:
        with needs_extra("cluster"):
            from distributed import Client
        try:
            client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(redacted(f"No Dask scheduler answers at {cluster}: {error}")) from None
        with client:
            yield client.get_executor(pure=False)
    elif processes:  # they outlive the call for a while, so that the next finds them warm
        yield loky.get_reusable_executor(cores(workers), env=_ONE_THREAD)
    else:
        pool = ThreadPoolExecutor(cores(workers))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
