"""The one interface through which all work runs in parallel."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")


class Executor(ABC):
    """Runs one task on many items.

    A task is a function of the shared values and then one item, and has no side effects. It
    derives any seed from its item, so where it runs never changes its result.
    """

    @property
    @abstractmethod
    def workers(self) -> int:
        """The number of tasks that can run at once."""

    @property
    @abstractmethod
    def local(self) -> "Executor":
        """The threads of this process, for closures and for tasks too short to send elsewhere."""

    @abstractmethod
    def as_completed(
        self, task: Callable[..., Result], shared: tuple[Any, ...], items: Sequence[Any]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each item's index with ``task(*shared, item)``, in the order that they finish."""

    def map(
        self,
        task: Callable[..., Result],
        shared: tuple[Any, ...],
        items: Sequence[Any],
        *,
        name: str | None = None,
        identity: object = None,
    ) -> Iterator[Result]:
        """Yield ``task(*shared, item)`` for each item, in the order of the items.

        A ``name`` lets the results be kept as checkpoints, and then each must be a dict of arrays.
        Where one study uses a name for different work, ``identity`` is what tells that work apart.
        """
        return in_order(self.as_completed(task, shared, items))


def in_order(finished: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """Yield results in the order of their indices, each as soon as those before it are there."""
    waiting: dict[int, Result] = {}
    turn = 0
    for index, result in finished:
        waiting[index] = result
        while turn in waiting:
            yield waiting.pop(turn)
            turn += 1
