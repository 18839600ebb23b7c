"""The helper processes that the command uses."""

import os
import signal
from operator import call

import joblib
import numpy as np
import pytest
from support import clinic

from markersift import InputError, Processes, discover

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is only one core")


@pytest.fixture
def helper_alone():
    """Every task goes to the helper."""
    with Processes(2) as processes:
        assert processes._idle.get() is None
        yield processes


def test_a_helper_gives_the_same_study_and_figures(helper_alone, study, saved, tmp_path):
    helped = discover(clinic(), "status", repeats=2, processes=helper_alone)
    helped.save(tmp_path, processes=helper_alone)
    for name in ("results.json", "report.html", "heldout.csv"):
        assert (tmp_path / name).read_bytes() == (saved / name).read_bytes()


def test_a_helper_keeps_large_data_passes_errors_on_and_is_missed(helper_alone):
    (pid,) = helper_alone.map(call, (), [os.getpid])
    large = np.ones(50_000_000)
    assert pid != os.getpid()
    assert list(helper_alone.map(np.take, (large,), [0, 1])) == [1, 1]
    with pytest.raises(IndexError):
        list(helper_alone.map(np.take, (large,), [len(large)]))
    os.kill(pid, signal.SIGTERM)
    with pytest.raises(InputError, match=r"fewer --jobs, and it resumes"):
        list(helper_alone.map(np.take, (large,), [0]))
