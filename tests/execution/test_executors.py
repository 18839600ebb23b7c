"""What all executors and the checkpoints around them owe to their callers."""

from threading import Event

import numpy as np

from markersift.execution.base import in_order
from markersift.execution.checkpoints import Checkpointed
from markersift.execution.threads import SERIAL, Threads


def test_results_come_in_the_order_of_the_items():
    assert list(in_order([(2, "c"), (0, "a"), (3, "d"), (1, "b")])) == list("abcd")
    last_finished = Event()

    def task(factor, item):
        if item == 0:
            assert last_finished.wait(60)
        if item == 2:
            last_finished.set()
        return factor * item

    assert list(Threads(2).map(task, (10,), range(3))) == [0, 10, 20]


def test_only_named_work_is_kept_and_identity_tells_it_apart(tmp_path):
    ran = []

    def task(item):
        ran.append(item)
        return {"value": np.array(item)}

    def run(items, **naming):
        ran.clear()
        results = Checkpointed(SERIAL, tmp_path, "inputs").map(task, (), items, **naming)
        assert [int(result["value"]) for result in results] == items
        return list(ran)

    assert run([5, 6]) == run([5, 6]) == [5, 6]
    assert run([5, 6], name="work") == [5, 6]
    assert run([5, 6, 7], name="work") == [7]
    assert run([8], name="work", identity="other") == [8]
    assert run([8], name="work", identity="other") == []
