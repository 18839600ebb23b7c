"""Worker processes that are ready for the tasks of a study."""

from markersift.execution.processes import ProcessPool


def _import_tasks() -> None:
    import sklearn.svm  # noqa: F401

    import markersift.report.render.figures
    import markersift.study.run  # noqa: F401


class Processes(ProcessPool):
    """Worker processes for ``discover`` and ``save``. Use them in a ``with`` block.

    They start at once, and get tasks when they are ready. By default there is a process for each
    core, as far as the memory has 2 GB for each.
    """

    def __init__(self, jobs: int = -1) -> None:
        super().__init__(jobs, _import_tasks)
