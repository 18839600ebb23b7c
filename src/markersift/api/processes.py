"""Worker processes that are ready for the tasks of a study."""

from markersift.execution.processes import ProcessPool


def _import_tasks() -> None:
    import markersift.report.render.figures
    import markersift.study.run  # noqa: F401


class Processes(ProcessPool):
    """Worker processes for ``discover`` and ``save``. Use them in a ``with`` block.

    By default there is a process for each core, as far as the memory has 2 GB for each, and they
    start only when there is enough work to repay it. A given number of them start at once.
    """

    def __init__(self, jobs: int = -1) -> None:
        super().__init__(jobs, _import_tasks)
