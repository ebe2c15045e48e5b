import errno
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pose import InputError
from pose.support.storage import atomic_path, cached_files, sha256, visible_files

HASHES = {"net.bin": sha256(b"good")}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STGCN_CACHE", str(tmp_path / "cache"))


def test_a_full_disk_leaves_the_old_file(tmp_path):
    (target := tmp_path / "out.txt").write_text("old")
    with pytest.raises(InputError, match="No space"), atomic_path(target) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_concurrent_first_runs_fetch_once():
    calls = []

    def fetch():
        calls.append(1)
        time.sleep(0.1)
        return {"net.bin": b"good"}

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached_files(HASHES, fetch), range(4)))
    assert results == [{"net.bin": b"good"}] * 4
    assert len(calls) == 1


def test_a_wrong_download_is_refused_and_a_damaged_cache_mended(tmp_path):
    with pytest.raises(InputError, match="SHA-256"):
        cached_files(HASHES, lambda: {"net.bin": b"evil"})
    file = tmp_path / "cache/net.bin"
    assert not file.exists()
    file.write_bytes(b"go")
    cached_files(HASHES, lambda: {"net.bin": b"good"})
    assert file.read_bytes() == b"good"


def test_system_litter_is_passed_over(tmp_path):
    for name in (".DS_Store", "._x.mp4", "Thumbs.db", "x.mp4"):
        (tmp_path / name).touch()
    assert visible_files(tmp_path) == [tmp_path / "x.mp4"]
