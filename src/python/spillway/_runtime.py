"""The runtime, the default one, and the end of the program."""

from __future__ import annotations

import atexit
import json
import os
import resource
import sys
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from . import _native
from ._errors import KINDS, Error, FileError, UsageError, describe

if TYPE_CHECKING:
    from ._cells import Cells
    from ._launches import Plan

T = TypeVar("T")
MOST_OPEN_FILES = 65536


class Statistics(NamedTuple):
    """What has run so far. Traffic is summed over the ranks, and a peak is the largest rank's."""

    seconds: float
    passes: int
    bytes_to_device: int
    bytes_from_device: int
    bytes_to_scratch: int
    bytes_between_ranks: int
    peak_device_bytes: int
    peak_host_bytes: int


class Forecast(NamedTuple):
    """What the work of a dry run would take, on the rank with the largest share."""

    seconds: float
    partition: str
    device_bytes: int
    host_bytes: int
    scratch_bytes: int
    passes: float
    bytes_to_device: float
    bytes_from_device: float
    bytes_to_other_ranks: float
    bytes_of_files: float
    fused_steps: float


class Runtime:
    """This rank's device and its budgets. New arrays belong to the newest runtime that is open.

    `comm` is an mpi4py communicator, by default the world. `options` are the flags of Spillway's
    programs, such as `device_memory="8GiB"`, `scratch=`, `device="cpu"` and `trace="run.html"`.
    With `dry_run=8`, it only plans for 8 ranks, each with the card `gpu`, such as "h100".
    """

    def __init__(
        self,
        comm: Any = None,
        *,
        progress: bool | None = None,
        dry_run: int | None = None,
        gpu: str = "",
        **options: object,
    ) -> None:
        flags = {_flag(name): _text(value) for name, value in options.items() if value is not None}
        if comm is not None and not (hasattr(comm, "py2f") and comm):
            raise UsageError(f"comm must be a communicator of mpi4py's, not {comm!r}")
        if gpu and dry_run is None:
            raise UsageError("gpu= names the card of a dry run, so it needs dry_run= too")
        if progress is None:
            progress = os.environ.get("SPILLWAY_PROGRESS", "") in ("1", "on", "yes", "true")
        if progress:
            from tqdm.auto import tqdm
        _process.start()
        self._bridge = _native.Bridge(
            None if comm is None else comm.py2f(),
            flags,
            None if dry_run is None else (dry_run, gpu),
        )
        self._facts = self._bridge.facts()
        self._dry = dry_run is not None
        self._planned_ranks = dry_run or self.ranks
        self._fresh: list[weakref.ref[Cells]] = []
        self._plans: dict[object, Plan] = {}
        self._operands: dict[object, Cells] = {}
        self._bar = tqdm(unit=" launches") if progress and self.rank == 0 else None
        self._bridge.listen(self._show_progress)
        _process.open.append(self)

    @property
    def rank(self) -> int:
        return self._facts.rank

    @property
    def ranks(self) -> int:
        return self._facts.ranks

    @property
    def device(self) -> str:
        """ "cuda" or "cpu"."""
        return "cuda" if self._facts.capability else "cpu"

    @property
    def device_memory(self) -> int:
        """The least device budget of any rank, in bytes."""
        return self._facts.device_bytes

    def wait(self) -> None:
        """Runs all that is recorded. `Array.compute` also records what an array still needs."""
        self._before_running(keep=True)
        self._bridge.wait()

    def statistics(self) -> Statistics:
        return Statistics(*self._bridge.statistics())

    def forecast(self) -> Forecast:
        """Of a dry run, for what has been saved, reduced or computed."""
        return Forecast(*self._bridge.forecast())

    def close(self) -> None:
        """Writes the trace and the report, and frees the memory. Its arrays end with it."""
        self._end(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._end(None if isinstance(error, SystemExit) and not error.code else error)

    def __repr__(self) -> str:
        return (
            f"<spillway.Runtime: rank {self.rank} of {self.ranks} on {self._facts.device_name}, "
            f"with {describe_bytes(self.device_memory)} of device memory>"
        )

    def _end(self, error: BaseException | None) -> None:
        if self not in _process.open:
            return
        if error is not None and self.ranks == _native.world_size():
            _process.known_to_all = error
        _process.open.remove(self)
        self._bridge.close(None if error is None else describe(error))
        if self._bar is not None:
            self._bar.update(0 if error else (self._bar.total or 0) - self._bar.n)
            self._bar.close()

    def _show_progress(self, done: float, recorded: int) -> None:
        # Python handles Ctrl-C whenever it runs, so this is called without a bar too.
        if self._bar is not None:
            self._bar.total = recorded
            self._bar.update(int(done) - self._bar.n)

    def _before_running(self, *, keep: bool = False) -> None:
        for known in self._fresh:
            if (cells := known()) is not None:
                cells.keep() if keep else cells.let_go()
        self._fresh.clear()

    def _together(self, work: Callable[[], T]) -> T:
        """Calls `work`. If it raises on any rank, it raises on all."""
        failure: Exception | None = None
        try:
            result = work()
        except OSError as error:
            failure = error if isinstance(error, Error) else FileError(str(error))
        except Exception as error:
            failure = error
        known = isinstance(failure, Error)
        mine = failure and (
            [type(failure).__name__, str(failure)] if known else ["Error", describe(failure)]
        )
        reports = [json.loads(each) for each in self._bridge.gather(json.dumps(mine))]
        if failure is not None:
            raise failure
        for report in filter(None, reports):
            raise KINDS[report[0]](report[1])
        return result

    def _require_alike(self, value: object, what: str, advice: str) -> None:
        if self.ranks > 1 and len(set(self._bridge.gather(ascii(value)))) > 1:
            raise UsageError(
                f"{what} differs between the ranks, but together they work on one array. {advice}"
            )

    def _from_first(self, work: Callable[[], T]) -> T:
        """Calls `work` on rank 0, and gives all ranks its result, which JSON must hold."""
        text = self._together(lambda: json.dumps(work()) if self.rank == 0 else "")
        result: T = json.loads(self._bridge.gather(text)[0])
        return result


def describe_bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"


def _flag(name: str) -> str:
    if (flag := name.replace("_", "-")) not in _native.flags():
        known = ", ".join(each.replace("-", "_") for each in _native.flags())
        raise UsageError(f"a Runtime has no option {name}. It has {known}.")
    return flag


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


class _Process:
    """Starts MPI if nobody has, and ends the job so that no rank is left waiting."""

    def __init__(self) -> None:
        self.open: list[Runtime] = []
        self.default: Runtime | None = None
        self.known_to_all: BaseException | None = None
        self.owns_mpi: bool | None = None
        self.pid = 0

    def start(self) -> None:
        if self.owns_mpi is None:
            self.owns_mpi = _native.start_mpi()
            self.pid = os.getpid()
            atexit.register(self.end)
            # Each array that is still in a file keeps that open, and a movie has thousands.
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, min(hard, MOST_OPEN_FILES)), hard)
            )

    def end(self) -> None:
        if os.getpid() != self.pid:
            return
        uncaught = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
        failed = False
        sys.stdout.flush()
        while self.open:
            try:
                self.open[-1]._end(uncaught)
            except Error as error:
                print(f"error: {error}", file=sys.stderr, flush=True)
                failed = True
        if uncaught is not None and uncaught is not self.known_to_all and _native.world_size() > 1:
            _native.abort()
        if self.owns_mpi or failed:
            _native.end_mpi()
        if failed:
            os._exit(1)  # Nothing else changes the exit status now.


_process = _Process()


def runtime() -> Runtime:
    """The newest runtime that is open, or else a default one from the SPILLWAY_* variables."""
    default = _process.default
    if default is not None and default.ranks == 1 and default._bridge.ended:
        default.close()  # After Ctrl-C or an error, a notebook goes on with a new one.
    if not _process.open:
        _process.default = Runtime()
    return _process.open[-1]
