"""Files that are written whole or not at all, and the cache of checked downloads."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from pose.support.errors import InputError


def require_file(path: Path) -> None:
    """Refuse a path that is missing, unreadable or empty."""
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path}: the file is empty")
    except OSError as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}") from error


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, which replaces `target` if the block succeeds."""
    partial = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from error
    finally:
        if partial.exists():
            partial.unlink()


def cache_folder() -> Path:
    """The folder named by `STGCN_CACHE`, or else the user's cache."""
    if named := os.environ.get("STGCN_CACHE"):
        return Path(named)
    from platformdirs import user_cache_path  # GPU servers often lack it

    return user_cache_path("stgcn", appauthor=False)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def cached_files(hashes: dict[str, str], fetch: Callable[[], dict[str, bytes]]) -> dict[str, bytes]:
    """Contents of the cached files that `hashes` names, calling `fetch` if any is absent or damaged.

    A complete cache is only read, so it may be read-only. Concurrent first runs fetch once.
    """
    folder = cache_folder()

    def intact(files: dict[str, bytes]) -> bool:
        return {name: sha256(content) for name, content in files.items()} == hashes

    def stored() -> dict[str, bytes]:
        return {name: (folder / name).read_bytes() for name in hashes if (folder / name).is_file()}

    if intact(files := stored()):
        return files
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "download.lock"):
            if intact(files := stored()):
                return files
            if not intact(files := fetch()):
                raise InputError(f"the download of {', '.join(hashes)} has the wrong SHA-256")
            for name, content in files.items():
                with atomic_path(folder / name) as partial:
                    partial.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"{folder}: the cache cannot be written ({error.strerror}); "
            "set STGCN_CACHE to another folder"
        ) from error
    return files


def visible_files(folder: Path) -> list[Path]:
    """All files below `folder`, sorted, less hidden ones and what operating systems leave there."""
    files = []
    for here, folders, names in folder.walk(follow_symlinks=True):
        folders[:] = [
            name
            for name in folders
            if _is_visible(name) and not here.resolve().is_relative_to((here / name).resolve())
        ]
        files += [here / name for name in names if _is_visible(name)]
    return sorted(files)


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in ("thumbs.db", "desktop.ini", "__macosx")


def file_stamp(path: Path) -> tuple[str, int, int, int]:
    """What changes when the file does."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}") from error
    return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def fingerprint(path: Path) -> str:
    """A hash of the whole file. That of an unchanged one is remembered."""
    require_file(path)
    return _hash_of(file_stamp(path))


@lru_cache(1024)
def _hash_of(stamp: tuple[str, int, int, int]) -> str:
    with Path(stamp[0]).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
