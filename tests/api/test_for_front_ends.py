"""What the API tells a front end: distributions, the estimated time, and progress."""

import numpy as np
import pytest
from support import clinic

from markersift import InputError, estimate_time, inspect
from markersift.api.progress_file import ProgressFile, State, read_progress


def test_a_distribution_counts_the_values_as_they_were_read():
    table = clinic().assign(visits=np.arange(60) % 3)
    table.loc[0, "platelets"] = -99
    audit = inspect(table, "status", missing=["-99"])
    spread = {name: audit.distribution(k) for k, name in enumerate(audit.columns["name"])}
    for name in ("status", "grade", "visits"):
        counts = table[name].dropna().astype(str).value_counts().to_dict()
        assert dict(zip(spread[name].labels, spread[name].counts, strict=True)) == counts
    for name, values in (("albumin", table["albumin"]), ("platelets", table["platelets"][1:])):
        assert spread[name].binned
        assert spread[name].counts == np.histogram(values.dropna(), 20)[0].tolist()
    assert spread["patient"].counts == [1] * 20


def test_the_estimate_grows_with_the_work_and_refuses_what_a_study_would():
    hours = [estimate_time(clinic(), "status", jobs=1, repeats=n).hours for n in (10, 20, 1000)]
    assert hours[2] - hours[0] == pytest.approx(99 * (hours[1] - hours[0]))
    assert hours[2] > 10 * hours[0]
    assert str(estimate_time(clinic(), "status", jobs=1)) == "under 2 minutes on 1 core"
    with pytest.raises(InputError, match="raise --max-hours"):
        estimate_time(clinic(), "status", max_hours=hours[0] / 2, jobs=1)
    with pytest.raises(InputError, match="--holdout"):
        estimate_time(clinic(), "status", holdout="ward=A")


def test_the_time_left_ignores_the_tasks_that_were_resumed(tmp_path):
    path = tmp_path / "progress"
    assert read_progress(path) == State("Starting")
    progress = ProgressFile(path, clock=iter([0, 0.1, 10.1]).__next__)
    progress("Validating", 0.0)
    progress("Validating", 0.5)
    assert read_progress(path) == ("Validating", 0.5, None)
    progress("Validating", 0.6)
    with path.open("a") as file:
        file.write('["Half a li')
    assert read_progress(path).seconds_left == pytest.approx(40)
