"""The options that say where a study runs and for how long. None of them changes a result."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveFloat

from markersift.core.errors import InputError
from markersift.options.base import Option, Options


def checked_jobs(jobs: Any) -> int:
    """Return the number of jobs, or refuse one that is out of range."""
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"--jobs cannot be {jobs!r}. Give 1 to 1024, or -1 for all cores.")
    return jobs


class JobOptions(Options):
    """How many cores a command uses."""

    topic = "The run"
    jobs: Annotated[
        int,
        BeforeValidator(checked_jobs),
        Option("The cores to use. The result does not depend on it.", "N", "all that have 2 GB"),
    ] = -1


class RunOptions(JobOptions):
    """Where a study runs, and how long it may take."""

    model_config = Options.model_config | {"allow_inf_nan": True}
    scheduler: Annotated[
        str | None, Option("Run the long tasks on the Dask cluster at this address.", "ADDRESS")
    ] = None
    max_hours: Annotated[
        PositiveFloat, Option("Refuse a study that is estimated to take longer.", "H")
    ] = 48
