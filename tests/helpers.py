from workbench.core.progress import SILENT
from workbench.export.layout import lay_out_blocks
from workbench.export.pdf import write_pdf
from workbench.project.snapshot import Snapshot
from workbench.study import Study


def copy_study(snapshot):
    """Return a study that a test may edit, with the results of the shared `snapshot`."""
    return Study(
        Snapshot(snapshot.recipe, snapshot.data, dict(snapshot.results), dict(snapshot.checkpoints))
    )


def write_blocks_as_pdf(blocks, path, footer):
    write_pdf(lay_out_blocks(blocks), path, footer, SILENT)
