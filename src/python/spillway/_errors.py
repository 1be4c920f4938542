"""The package's exceptions, and how one from a callback passes through the runtime."""

import re
import traceback


class Error(Exception):
    """The base of all that Spillway raises. A collective call raises it on every rank."""


class UsageError(Error, ValueError):
    """A wrong option or argument."""


class UnsupportedError(Error, TypeError):
    """Something that NumPy does and Spillway does not. The text names a way round."""


class FileError(Error, OSError):
    """A file that cannot be read, understood or written."""


class BudgetError(Error, MemoryError):
    """Work that does not fit a memory budget."""


class DeviceError(Error):
    """A failure of the GPU, or of a compiler."""


KINDS = {
    kind.__name__: kind
    for kind in (Error, UsageError, UnsupportedError, FileError, BudgetError, DeviceError)
}
ON_THE_HOST = "Use np.asarray on a part that fits the host, or sw.map_overlap for work on tiles."

_failures: list[BaseException] = []


def unsupported(what: str, way_round: str = ON_THE_HOST) -> UnsupportedError:
    return UnsupportedError(f"Spillway does not support {what}. {way_round}")


def describe(error: BaseException) -> str:
    return "".join(traceback.format_exception(error)).rstrip()


def note_failure(error: BaseException) -> str:
    """The runtime calls it when a callback raises, and sends the text to the other ranks."""
    _failures.append(error)
    return describe(error).encode(errors="backslashreplace").decode()


def make(kind: str, text: str) -> BaseException:
    """What to raise for an error of the runtime's: this rank's own, if a callback has raised."""
    error = _failures[0] if _failures else KINDS[kind](_in_python(text))
    _failures.clear()
    return error


def _in_python(text: str) -> str:
    """The runtime gives advice for the flags of programs."""
    text = text.replace("Pass --force", "Pass overwrite=True")
    text = re.sub(r"(?<= )--(device|host)-memory", r"\1_memory", text)
    text += "\nOpen a new sw.Runtime." * text.startswith("the runtime cannot go on")
    return text + "\nOr pass h5py's dataset to sw.load." * ("h5repack" in text)
