"""The code that runs on a cluster's workers."""

import pickle
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from workbench.core.mapreduce import limit_blas_threads


def apply_mapper(mapper: bytes, block: bytes) -> Any:
    """Apply the pickled `mapper` to the pickled `block`. Neither ever comes from a file."""
    function = _unpickle_mapper(mapper)
    with limit_blas_threads():
        return function(pickle.loads(block))


@lru_cache(maxsize=2)
def _unpickle_mapper(mapper: bytes) -> Callable[[Any], Any]:
    return pickle.loads(mapper)
