"""The lock that serialises lazy imports of large libraries.

Two threads that import different parts of scikit-learn or SciPy at once can get a partially
initialised module and an `ImportError`, so such an import goes inside `with IMPORT_LOCK:`.
"""

from threading import RLock

IMPORT_LOCK = RLock()
