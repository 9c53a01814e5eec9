"""The self-organising map against MiniSom's own training."""

from pathlib import Path

from benchmarks.som import EPOCHS, SHAPE, TAG_COUNT, make_latent_data, train_minisom
from benchmarks.timing.case import Case, Peer, Timing, Work
from workbench.states import SOM

#: MiniSom takes one row at a time, so its time is in proportion to their number.
MAX_PEER_UPDATES = 100_000


def build_som_case(size: float, directory: Path) -> Case:
    values = make_latent_data(round(10_000 * size))
    epochs = min(EPOCHS, MAX_PEER_UPDATES // len(values))

    def prepare_peer() -> Work:
        return lambda: train_minisom(values, 6, epochs)

    def compare_errors(ours: Timing, theirs: Timing) -> str | None:
        if epochs < EPOCHS:
            return f"{epochs} of its {EPOCHS} epochs"
        our_error, peer_error = (
            ours.result.quantisation_error(values),
            theirs.result.quantization_error(values),
        )
        return f"quantisation error {peer_error:.2f} to our {our_error:.2f}"

    return Case(
        f"SOM, {len(values):,} × {TAG_COUNT} on {SHAPE[0]} × {SHAPE[1]}, {EPOCHS} epochs",
        lambda: SOM(SHAPE, EPOCHS).fit(values),
        Peer("MiniSom", prepare_peer, epochs / EPOCHS, compare_errors),
    )
