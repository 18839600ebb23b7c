"""Long benchmarks that go on where they stopped."""

import json

import pandas as pd
from joblib import Parallel, delayed
from run_size import N_JOBS


def _record(run, task):
    return task | run(**task)


def run_remaining(run, tasks, path):
    """Return a table with each task's keyword arguments, and the figures that ``run`` gives for it.

    Each finished task is a line of the file at ``path``, and is not run again. Without a path,
    nothing is kept.
    """
    if path is None:
        return pd.DataFrame([_record(run, task) for task in tasks])
    with path.open("a+") as file:
        file.seek(0)
        records = [json.loads(line) for line in file if line.endswith("}\n")]
        finished = [{key: record[key] for key in tasks[0]} for record in records]
        remaining = [delayed(_record)(run, task) for task in tasks if task not in finished]
        print(file=file)  # ends a line that was cut off
        for record in Parallel(N_JOBS, return_as="generator_unordered")(remaining):
            records.append(record)
            print(json.dumps(record), file=file, flush=True)
    return pd.DataFrame(records)
