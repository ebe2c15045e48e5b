"""The container of pose files and checkpoints: safetensors arrays and a versioned JSON header."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pose.support.errors import InputError
from pose.support.storage import atomic_path, require_file

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class FileFormat:
    kind: str
    version: int

    def write(self, path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
        described = json.dumps({"kind": self.kind, "version": self.version, **header})
        contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
        with atomic_path(path) as partial:
            partial.write_bytes(
                save(contiguous, {"stgcn": described, "crc32": _checksum(described, contiguous)})
            )

    @contextmanager
    def read(self, path: Path) -> Iterator[tuple[dict[str, Any], Arrays]]:
        """Yield the header and arrays. What the block finds amiss is reported as damage."""
        require_file(path)
        try:
            with safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                header = json.loads(metadata.get("stgcn", "{}"))
                if header.pop("kind", None) != self.kind:
                    raise InputError(f"not a stgcn {self.kind}")
                if (version := header.pop("version")) > self.version:
                    raise InputError(
                        f"{self.kind} format {version} is newer than this release reads "
                        f"({self.version}); upgrade stgcn"
                    )
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if metadata["crc32"] != _checksum(metadata["stgcn"], arrays):
                raise ValueError("its checksum is wrong")
            yield header, arrays
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path}: damaged, or not a stgcn {self.kind} ({error})") from error


def _checksum(header: str, arrays: Arrays) -> str:
    value = zlib.crc32(header.encode())
    for name, array in sorted(arrays.items()):
        value = zlib.crc32(
            array.tobytes(), zlib.crc32(f"{name}{array.shape}{array.dtype}".encode(), value)
        )
    return f"{value:08x}"
