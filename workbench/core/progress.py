"""Progress reporting, partial results and cancellation: the engine's interface to its caller."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from threading import Event

from workbench.core.errors import Cancelled


@dataclass(frozen=True)
class Progress:
    """Reports to the range of a progress bar from `start` to `start + width`."""

    on_update: Callable[[float, str], object] = lambda fraction, text: None
    on_partial: Callable[[object], object] = lambda partial: None
    cancel_event: Event = field(default_factory=Event)
    start: float = 0.0
    width: float = 1.0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Unpickle as a silent instance: a cluster's worker has no listener."""
        return Progress, ()

    def raise_if_cancelled(self) -> None:
        """Raise `Cancelled` if `cancel_event` is set. Call it several times a second."""
        if self.cancel_event.is_set():
            raise Cancelled

    def update(self, fraction: float, text: str = "") -> None:
        """Report the completed `fraction` of this range. An empty `text` keeps the previous one."""
        self.raise_if_cancelled()
        self.on_update(self.start + self.width * fraction, text)

    def publish_partial(self, partial_result: object) -> None:
        """Pass `partial_result` to the listener. It crosses threads, so never mutate it."""
        self.raise_if_cancelled()
        self.on_partial(partial_result)

    def subprogress(self, start: float, end: float) -> Progress:
        """Return the progress of a subtask that spans the fractions `start` to `end`."""
        return replace(
            self, start=self.start + self.width * start, width=self.width * (end - start)
        )

    def track_items[T](self, items: Sequence[T], text: str = "") -> Iterator[tuple[T, Progress]]:
        """Yield each of `items` with an equal subprogress."""
        for index, item in enumerate(items):
            self.update(index / len(items), text)
            yield item, self.subprogress(index / len(items), (index + 1) / len(items))


SILENT = Progress()
