"""Using more than one core: this machine's, or those of a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any
lazy from importlib.metadata import version

lazy from joblib import Parallel, cpu_count, delayed
lazy from threadpoolctl import threadpool_limits

from .errors import ClusterError, InputError

_client: ContextVar[Any] = ContextVar("client", default=None)
_PATIENCE = 30  # seconds to wait for a scheduler, or for its first worker


def ahead[T](items: Iterator[T]) -> Iterator[T]:
    """Make each item in a thread, while the one before it is being used."""
    done: Any = object()
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, done)
        while (item := coming.result()) is not done:
            coming = pool.submit(next, items, done)
            yield item


def each[R](
    work: Callable[..., R], items: Iterable[Any], *shared: Any, threads: int = 16, processes: int = 0
) -> Iterator[R]:
    """`work(*shared, item)` for each item, in order: on the cluster if there is one.

    Here it takes at most so many `threads` or, for work that holds the interpreter's lock, `processes`.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) > 1 and (client := _client.get()):
        yield from _remotely(client, work, chain(first, items), shared)
    elif len(first) < 2 or processes == 1:
        yield from (work(*shared, item) for item in chain(first, items))
    else:
        workers, backend = min(cpu_count(), processes or threads), "loky" if processes else "threading"
        with threadpool_limits(1):  # with more, sums can differ from run to run
            pool = Parallel(workers, backend, "generator", idle_worker_timeout=2)
            yield from pool(delayed(work)(*shared, item) for item in chain(first, items))


def is_remote() -> bool:
    return _client.get() is not None


@contextmanager
def on(scheduler: str | None) -> Iterator[None]:
    """Within this, `each` uses the cluster at that address."""
    if not scheduler:
        yield
        return
    with _connect(scheduler) as client:
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Run: pip install 'factiongraph[dask]'") from None
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {scheduler}. Check that it runs there.") from error
    try:
        _await_worker(client)
        try:
            found = {*client.run(_version).values(), client.run_on_scheduler(_version)}
        except ImportError:
            found = set()
        if found != {_version()}:
            raise ClusterError(f"{scheduler} and each worker need factiongraph {_version()}. Install it there.")
    except BaseException:
        client.close()
        raise
    return client


def _version() -> str:
    return version("factiongraph")


def _await_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, _PATIENCE)
    except TimeoutError:
        raise ClusterError("The Dask scheduler has no worker. Start one, or leave out --scheduler.") from None


def _remotely[R](client: Any, work: Callable[..., R], items: Iterable[Any], shared: tuple[Any, ...]) -> Iterator[R]:
    """What is shared goes through the scheduler, which can then send it again if a worker dies with it."""
    from distributed import KilledWorker

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        common = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        futures = [client.submit(_call, work, common, pickle.dumps(item), pure=False) for item in items][::-1]
    try:
        while futures:
            try:
                futures[-1].exception(timeout=2)  # it waits without fetching, which may take longer
            except TimeoutError:
                _await_worker(client)
            else:
                yield futures.pop().result()
    except (KilledWorker, OSError, CancelledError) as error:
        raise ClusterError(f"The cluster failed, and no label was changed: {error}") from error


def _call[R](work: Callable[..., R], shared: tuple[Any, ...], item: bytes) -> R:
    with threadpool_limits(1):
        return work(*shared, pickle.loads(item))
