"""The one allow-list for pickles: plain data, NumPy arrays and SciPy's CSR matrices."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from pose import InputError
from pose.support.storage import require_file

_ALLOWED = {
    "builtins": {"dict", "frozenset", "list", "object", "set", "tuple"},
    "_codecs": {"encode"},
    "collections": {"OrderedDict", "defaultdict"},
    "copyreg": {"_reconstructor"},
    "numpy": {"dtype"},
    "numpy._core.multiarray": {"scalar"},
    "numpy._core.numeric": {"_frombuffer"},
    "scipy.sparse": {"csr_matrix"},
}
# The real ones would set aside any amount of memory, or take bytes for pointers, when asked.
_STAND_INS: dict[tuple[str, str], object] = {
    ("builtins", "bytearray"): lambda content=b"": bytearray(memoryview(content)),
    ("numpy", "ndarray"): None,
    ("numpy._core.multiarray", "_reconstruct"): lambda *_: np.empty(0),
}
_RENAMED = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
    "scipy.sparse.csr": "scipy.sparse",
    "scipy.sparse._csr": "scipy.sparse",
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = _RENAMED.get(module, module)
        if (module, name) in _STAND_INS:
            return _STAND_INS[module, name]
        if name not in _ALLOWED.get(module, ()):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not plain data")
        return super().find_class(module, name)


def load_pickle(path: Path) -> Any:
    require_file(path)
    with path.open("rb") as file:
        try:
            return _DataUnpickler(file, encoding="latin1").load()
        except Exception as error:  # a damaged pickle can raise anything
            raise InputError(f"{path}: cannot be read as a pickle: {error}") from error
