"""Arrays and plain values as one string of bytes: a NumPy archive without pickles."""

import io
import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse

_CSR = ("data", "indices", "indptr", "shape")


def pack(values: Mapping[str, Any], *, compressed: bool = True) -> bytes:
    """A sparse matrix is stored as `NAME.csr.data` and so on, and whatever else is no array as `NAME.json`."""
    arrays: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, sparse.csr_array):
            arrays |= {f"{name}.csr.{part}": np.asarray(getattr(value, part)) for part in _CSR}
        else:
            arrays[f"{name}.json"] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    archive = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def unpack(archive: bytes, only: Collection[str] = ()) -> dict[str, Any]:
    values: dict[str, Any] = {}
    with np.load(io.BytesIO(archive)) as arrays:
        for name in arrays:
            if only and name.removesuffix(".json") not in only:
                continue
            if name.endswith(".json"):
                values[name.removesuffix(".json")] = json.loads(arrays[name].tobytes())
            elif name.endswith(".csr.data"):
                *parts, shape = (arrays[name.removesuffix("data") + part] for part in _CSR)
                values[name.removesuffix(".csr.data")] = sparse.csr_array(tuple(parts), tuple(shape))
            elif ".csr." not in name:
                values[name] = arrays[name]
    return values
