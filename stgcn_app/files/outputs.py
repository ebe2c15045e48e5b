"""An output replaces only a file that stgcn made, and that has not been changed since.

The cache remembers a hash of the content of each output, and nothing else about it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pose import InputError
from pose.support.storage import cache_folder, fingerprint


def check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder, where a file is to be written")
    if path.exists() and path.stat().st_size and not _receipt(path).exists():
        raise InputError(
            f"{path}: is not as stgcn wrote it, so it is not overwritten; move or delete it, or "
            "name another file"
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Around the writing of an output. It checks again, as the work before may have been long."""
    check_replaceable(path)
    yield path
    with suppress(OSError, InputError):  # a read-only cache only makes the next run refuse
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _receipt(path: Path) -> Path:
    return cache_folder() / "outputs" / fingerprint(path)
