"""Full-batch gradient descent for a network with one tanh layer and a linear output."""

from markersift.core.arrays import Floats, Singles
from markersift.kernels.jit import kernel
from markersift.kernels.simd import exp, load, maximum, minimum, splat, store, total


@kernel
def descend(
    x: Singles, y: Singles, hidden: Floats, output: Floats, rate: float, epochs: int, work: Singles
) -> None:
    """Lower the mean squared error, changing ``hidden`` (units, inputs) and ``output`` in place.

    ``x`` is (inputs, vectors, LANES). Its last input is 1 on real rows and 0 on the padding, and
    ``output`` ends with its bias. ``work`` is (units + 1, vectors, LANES).
    """
    (n_units, n_inputs), n_vectors = hidden.shape, len(y)
    n = 0.0
    for v in range(n_vectors):
        n += total(load(x, (n_inputs - 1, v)))
    for _ in range(epochs):
        for v in range(n_vectors):
            store(work, (n_units, v), load(x, (n_inputs - 1, v)) * output[n_units] - load(y, v))
        for u in range(n_units):
            for v in range(n_vectors):
                store(work, (u, v), splat(0.0))
            for a in range(n_inputs):
                weight = splat(hidden[u, a])
                for v in range(n_vectors):
                    store(work, (u, v), load(work, (u, v)) + weight * load(x, (a, v)))
            for v in range(n_vectors):
                tanh = 1.0 - 2.0 / (
                    exp(maximum(minimum(load(work, (u, v)), 15.0), -15.0) * 2.0) + 1.0
                )
                store(work, (u, v), tanh)
                store(work, (n_units, v), load(work, (n_units, v)) + tanh * output[u])
        stride = 2.0 * rate / n
        for u in range(n_units):
            sums = splat(0.0)
            for v in range(n_vectors):
                tanh, error = load(work, (u, v)), load(work, (n_units, v))
                sums = sums + error * tanh
                store(work, (u, v), error * (1.0 - tanh * tanh))
            before = output[u]
            output[u] -= stride * total(sums)
            for a in range(n_inputs):
                sums = splat(0.0)
                for v in range(n_vectors):
                    sums = sums + load(work, (u, v)) * load(x, (a, v))
                hidden[u, a] -= stride * before * total(sums)
        sums = splat(0.0)
        for v in range(n_vectors):
            sums = sums + load(work, (n_units, v))
        output[n_units] -= stride * total(sums)
