"""Zero-copy access to the bytes of Arrow string arrays, for vectorised parsing."""

import numpy as np
import pyarrow as pa

from workbench.core.records import Array


def get_string_buffers(cells: pa.Array) -> tuple[Array, Array]:
    """Return the UTF-8 bytes of `cells` and their `len(cells) + 1` offsets, without copying."""
    _, offsets, data = cells.buffers()
    cell_offsets = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"\0", np.uint8), cell_offsets


def build_string_array(data: Array, offsets: Array, valid: Array | None = None) -> pa.Array:
    """Invert `get_string_buffers` without copying. Cells where `valid` is False are null."""
    mask = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [mask, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)
