"""What is compiled, when that is announced, and the vector functions against NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit
from support import shifted

from markersift.core.likelihood import Likelihood
from markersift.kernels.path import solve_path
from markersift.kernels.simd import LANES, exp, load, log1p, store
from markersift.kernels.solvers import PathSolver
from markersift.preprocessing.design import padded

PROGRAM = """
import sys
from typing import NamedTuple
import numpy as np
from markersift.kernels.jit import announcing, helper, kernel
from markersift.kernels.reference import by_reference

@by_reference
class Memory(NamedTuple):
    values: np.ndarray
    factor: float

@helper
def scaled(memory):
    return memory.values[1] * memory.factor

@kernel
def run(memory):
    return scaled(memory)

with announcing(lambda kept: print("compiling", kept)):
    for dtype in sys.argv[1:]:
        print(run(Memory(np.array([0, 2.5]).astype(dtype), 3.0)))
print("numba.np.linalg" in sys.modules)
"""


def test_only_a_true_compilation_is_announced_and_only_it_imports_the_compiler(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def output(*dtypes):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "program.py", *dtypes]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    assert output("float64") == ["compiling True", "7.5", "True"]
    assert output("float64") == ["7.5", "False"]
    assert output("float64", "int64") == ["7.5", "compiling True", "6.0", "True"]


def test_a_family_needs_one_path_kernel_whatever_the_types_and_layouts_of_its_arguments():
    x, y = shifted(0, 40, p=5)
    likelihood = Likelihood("binomial", y[None])
    solver = PathSolver(padded(x.T), likelihood, np.ones(40), np.ones(5), 1e-5)
    compiled = set(solve_path.signatures)

    solver.reweight(np.ones((40, 2), int)[:, 0])
    lambdas = np.geomspace(0.01, 0.3, 8)[::-2]
    path = solver.path(lambdas, 1, np.arange(5), np.int32(5))
    solver.resampled_paths(np.ones((40, 2)).T, np.ones((2, 40), bool), lambdas)

    assert path.coef.any()
    assert set(solve_path.signatures) == compiled


@njit
def exp_and_log1p(x, out):
    for v in range(len(x) // LANES):
        store(out, (0, v), exp(load(x, v)))
        store(out, (1, v), log1p(load(out, (0, v))))


@pytest.mark.parametrize(("dtype", "limit", "error"), [("f8", 700, 1e-15), ("f4", 80, 3e-6)])
def test_exp_and_log1p_agree_with_numpy(dtype, limit, error):
    x = (limit * np.random.default_rng(0).uniform(-1, 1, 100 * LANES) ** 5).astype(dtype)
    out = np.zeros((2, len(x)), dtype)
    exp_and_log1p(x, out)
    assert (abs(out[0] / np.exp(x.astype(float)) - 1) < error * (1 + abs(x) / 10)).all()
    assert out[1] == pytest.approx(np.log1p(out[0].astype(float)), rel=error, abs=0)
