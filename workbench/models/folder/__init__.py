"""Out-of-core IDELM training and grid search on a directory of Parquet files.

`files` finds the files and partitions their rows. Each partition is read twice by the
worker that processes it: for the `column_statistics` that scale the columns, and for
the normal equations in `training`.
"""

from workbench.models.folder.model import FolderModel
from workbench.models.folder.training import train_folder

__all__ = ["FolderModel", "train_folder"]
