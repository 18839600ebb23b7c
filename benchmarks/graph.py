"""One graph path against adelie: ``python benchmarks/graph.py PYTHON_WITH_ADELIE``. One thread.

adelie gets the loosest tolerance at which it too keeps the KKT conditions to 1e-3 of the penalty.
"""

from common import best_time, finish, header, require, row  # isort: skip

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import expit

from markersift.cohort.side_files.graph import Structure
from markersift.cohort.types import Markers
from markersift.kernels.solvers import GroupSolver, targets
from markersift.methods.base import Training
from markersift.methods.graph.groups import weighted_groups
from markersift.methods.graph.method import GraphLogistic
from markersift.preprocessing.design import Design

N = 120


def worst_breach(x, y, groups, lambdas, all_parts, intercepts):
    """Over the path, as a share of each group's own penalty."""
    z, worst = x[:, groups.columns], 0.0

    def lengths(values):
        return np.sqrt(np.add.reduceat(values**2, groups.starts[:-1]))

    for penalty, parts, intercept in zip(lambdas, all_parts, intercepts, strict=True):
        gradient, limit = (y - expit(z @ parts + intercept)) @ z / N, penalty * groups.tau
        size = lengths(parts)
        pull = np.repeat(limit / np.where(size > 0, size, np.inf), np.diff(groups.starts)) * parts
        worst = max(worst, (lengths(gradient - pull) / limit - (size == 0)).max())
    return worst


def adelie(x, y, groups, lambdas):
    with tempfile.TemporaryDirectory() as folder:
        file, script = Path(folder, "problem.npz"), Path(__file__).with_name("adelie_path.py")
        for exponent in range(7, 17):
            np.savez(file, x=x, y=y, lambdas=lambdas, **groups._asdict())
            subprocess.run([sys.argv[1], script, file, f"1e-{exponent}"], check=True)
            with np.load(file) as fit:
                breach = worst_breach(x, y, groups, lambdas, fit["parts"], fit["intercepts"])
                if breach <= 1e-3:
                    return float(fit["seconds"]), breach
    sys.exit("adelie did not reach the accuracy.")


def compare(name, adjacent, weights):
    rng, p = np.random.default_rng(0), len(adjacent)
    x = rng.normal(size=(N, p))
    x = (x - x.mean(0)) / x.std(0)
    y = (rng.random(N) < expit(0.3 * x[:, :15].sum(axis=1))).astype(int)
    design = Design(Markers.from_matrix(x), np.arange(N))
    training = Training(design, y, ("0", "1"), None, np.random.SeedSequence(0))
    structure = Structure.of_edges(np.argwhere(adjacent), p)
    ours, proposal = best_time(lambda: GraphLogistic(structure, weights).propose(training))

    groups, path, parts = weighted_groups(structure, training, weights, None), proposal.path, []
    for steps in range(1, len(path.lambdas) + 1):  # a path keeps no parts but its last
        solver = GroupSolver(design.x, targets(y, 2), groups, GraphLogistic.tol)
        solver.path(path.lambdas[:steps], np.arange(p), p)
        parts.append(solver.latent.parts[0])
    breach = worst_breach(x, y, groups, path.lambdas, parts, path.intercept[:, 0])
    peer, peer_breach = adelie(x, y, groups, path.lambdas)
    figures = (
        f"{ours:.3f}",
        f"{peer:.3f}",
        f"{peer / ours:.1f}x",
        f"{breach:.0e}",
        f"{peer_breach:.0e}",
    )
    row(name, weights, *figures)
    require(2 * ours <= peer and breach <= 1e-3, f"2x adelie on {name}, {weights}")


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    graphs = {
        "banded, 100": abs(np.subtract.outer(range(100), range(100))) <= 2,
        "5% random, 100": np.triu(rng.random((100, 100)) < 0.05),
        "mean degree 6, 2,000": np.triu(rng.random((2000, 2000)) < 0.003),
    }
    header("Graph, nodes", "Weights", "Seconds", "adelie", "Ratio", "KKT breach", "adelie's")
    for name, adjacent in graphs.items():
        for weights in ("adaptive", "size"):
            compare(name, adjacent, weights)
    finish()
