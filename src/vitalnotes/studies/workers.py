"""Where a study's runs are carried out: in this process, in local ones, or on a Dask cluster."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from joblib import cpu_count

from vitalnotes.errors import InputError, require
from vitalnotes.progress import console, say
from vitalnotes.studies.turns import gpus_for
from vitalnotes.studies.work import Order, carry_out

if TYPE_CHECKING:
    from distributed import Client

_LOOPBACK = "127.0.0.1"
_SECONDS_TO_CONNECT = 10


class Workers(ExitStack):
    """Local processes start with the first runs that need them, and end with the `with` block."""

    def __init__(self, scheduler: str | None, count: int | None) -> None:
        super().__init__()
        if scheduler and count:
            raise InputError("--workers", "a cluster has its own", "Leave out this or --scheduler")
        self._has_dask = find_spec("distributed") is not None
        if scheduler or (count or 1) > 1:
            require("--scheduler" if scheduler else "--workers", "cluster", "distributed")
        self._scheduler, self._count = scheduler, count
        self._client: Client | None = None

    def connect(self) -> None:
        """Reach the user's cluster, so that a wrong address is told before any long work."""
        if not self._scheduler or self._client:
            return
        from distributed import Client

        try:
            client = Client(self._scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError):
            mend = "Start `dask scheduler`, and give the address that it prints"
            raise InputError("--scheduler", f"none answers at {self._scheduler}", mend) from None
        self._client = self.enter_context(client)

    def count(self, device: str) -> int:
        """How many runs go at once: by default one for each GPU, or else for each core."""
        if self._client:
            return len(self._client.nthreads())
        if not self._has_dask:
            return 1
        return self._count or len(gpus_for(device)) or cpu_count()

    def carry_out(self, orders: Sequence[Order]) -> Iterator[tuple[Order, InputError | None]]:
        """Each order as it ends, with why it failed if it did."""
        count = min(self.count(orders[0].settings.device), len(orders))
        if not self._client and count > 1:
            self._client = self.enter_context(_local_client(count))
        if not self._client:
            if not self._has_dask and not self._count:
                say('Without Dask, one run goes at a time. Run: pip install "vitalnotes[cluster]"')
            yield from ((order, carry_out(order)) for order in orders)
            return
        if not count:
            say("The scheduler has no worker yet. The runs start when one joins.")
        yield from _through_dask(self._client, orders)


def _through_dask(
    client: "Client", orders: Sequence[Order]
) -> Iterator[tuple[Order, InputError | None]]:
    from distributed import CancelledError, KilledWorker, as_completed

    futures = {client.submit(_quietly, order, pure=False): order for order in orders}
    with client.as_current():
        ended = as_completed(futures, loop=client.loop)
    for future in ended:
        try:
            failure = future.result()
        except KilledWorker:
            cause = "each one that took this run died"
            failure = InputError("the workers", cause, "Give each more memory, or start fewer")
        except CancelledError:
            mend = "Start it again and repeat the command: the finished runs are kept"
            raise InputError("--scheduler", "the connection to it was lost", mend) from None
        except Exception as error:
            # A run raises nothing, so the order itself could not be read there.
            cause = f"the cluster cannot run vitalnotes ({type(error).__name__})"
            mend = "Install the same one for the scheduler and every worker"
            raise InputError("--scheduler", cause, mend) from None
        yield futures[future], failure


def _quietly(order: Order) -> InputError | None:
    """Workers that share a terminal would draw their bars over each other."""
    console.quiet = True
    return carry_out(order)


@contextmanager
def _local_client(count: int) -> Iterator["Client"]:
    from distributed import Client, LocalCluster

    with (
        _without_main(),
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            memory_limit=0,
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def _without_main() -> Iterator[None]:
    """A new process would run the user's script again, and so start the study again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
