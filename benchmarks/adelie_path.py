"""Times adelie on the duplicated problem that graph.py wrote. Runs in adelie's own environment."""

import sys
import time

import adelie
import numpy as np

given = np.load(sys.argv[1])
z, y = np.asfortranarray(given["x"][:, given["columns"]]), given["y"].astype(float)
tol, times = float(sys.argv[2]), []
for _ in range(3):
    start = time.process_time()
    state = adelie.grpnet(
        z,
        adelie.glm.binomial(y),
        groups=given["starts"][:-1],
        penalty=given["tau"],
        lmda_path=given["lambdas"],
        tol=tol,
        irls_tol=tol,
        max_iters=10**8,
        early_exit=False,
        progress_bar=False,
    )
    times.append(time.process_time() - start)
np.savez(sys.argv[1], seconds=min(times), parts=state.betas.toarray(), intercepts=state.intercepts)
