"""Time adelie on the problem with duplicated columns that graph.py wrote to a file.

``python adelie_path.py FILE TOLERANCE`` runs in adelie's own environment, and overwrites FILE with
the least time of three runs and the path.
"""

import sys
import time

import adelie
import numpy as np

file = sys.argv[1]
tolerance = float(sys.argv[2])
problem = np.load(file)
duplicated = np.asfortranarray(problem["x"][:, problem["columns"]])
y = problem["y"].astype(float)
times = []
for _ in range(3):
    start = time.process_time()
    state = adelie.grpnet(
        duplicated,
        adelie.glm.binomial(y),
        groups=problem["starts"][:-1],
        penalty=problem["tau"],
        lmda_path=problem["lambdas"],
        tol=tolerance,
        irls_tol=tolerance,
        max_iters=10**8,
        early_exit=False,
        progress_bar=False,
    )
    times.append(time.process_time() - start)
np.savez(file, seconds=min(times), parts=state.betas.toarray(), intercepts=state.intercepts)
