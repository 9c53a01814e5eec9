"""Code shared by the sources that a library loads whole: workbooks and Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.importing.sources.grid import (
    TAIL_ROWS,
    Block,
    BlockLoader,
    Grid,
    compute_head_length,
)

BLOCK_CELLS = 200_000


@contextmanager
def translate_library_errors(path: Path, file_type: str) -> Iterator[None]:
    """Convert a library's failure to read `path`, a `file_type`, to a `WorkbenchError`."""
    try:
        yield
    except WorkbenchError, Cancelled, PermissionError, KeyboardInterrupt:
        raise
    except BaseException as error:  # The libraries' errors, Rust's panics too, share no class.
        if "Cell limit" in str(error):
            raise WorkbenchError(
                f"{path.name} has a sheet that spans over the limit of 100,000,000 cells. Delete "
                "any stray cells far from the table, or save it as CSV."
            ) from error
        raise WorkbenchError(
            f"{path.name} cannot be read as a {file_type}: it is truncated, damaged, locked with a "
            "password or another kind of file. Export it again, or save it as CSV."
        ) from error


def build_grid(name: str, blocks: list[Block], detected_format: dict[str, str]) -> Grid:
    """Return a grid over the loaded `blocks`."""

    def get_block_loaders(first_row: int, _width: int, _marks: dict[int, str]) -> list[BlockLoader]:
        starts = accumulate(map(len, blocks), initial=0)
        return [
            partial(block.slice_rows, max(first_row - start, 0))
            for block, start in zip(blocks, starts, strict=False)
            if first_row < start + len(block)
        ]

    head_length = compute_head_length(len(blocks[0].texts)) if blocks else 0
    head = [row for block in blocks[:2] for row in block.slice_rows(0, head_length).to_rows()]
    has_tail = sum(map(len, blocks)) > head_length
    tail = blocks[-1].slice_rows(-TAIL_ROWS).to_rows() if has_tail else []
    return Grid(name, head[:head_length], tail, get_block_loaders, detected_format)
