"""Full-batch gradient descent for a network with one tanh layer and a linear output."""

from markersift.core.arrays import Floats, Singles
from markersift.kernels.jit import kernel
from markersift.kernels.simd import exp, load, splat, store, total


@kernel
def descend(
    x: Singles, y: Singles, hidden: Floats, output: Floats, rate: float, epochs: int, work: Singles
) -> None:
    """Lower the mean squared error by backpropagation, changing the weights in place.

    The objective is  mean_i (sum_u output_u tanh(hidden_u . x_i) + bias - y_i)^2.

    ``x`` is (inputs, vectors, LANES). Its last input is 1 on real rows and 0 on the padding.
    ``y`` is (vectors, LANES), ``hidden`` is (units, inputs), and ``output`` is (units + 1,) and
    ends with the bias. ``work`` is (units + 1, vectors, LANES): it holds each hidden unit's
    activations, and then the prediction errors.
    """
    n_units, n_inputs = hidden.shape
    n_vectors = len(y)
    n = 0.0
    for v in range(n_vectors):
        n += total(load(x, (n_inputs - 1, v)))
    for _ in range(epochs):
        # The forward pass.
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
                clipped = max(min(load(work, (u, v)), 15.0), -15.0)
                tanh = 1.0 - 2.0 / (exp(clipped * 2.0) + 1.0)
                store(work, (u, v), tanh)
                store(work, (n_units, v), load(work, (n_units, v)) + tanh * output[u])

        # The backward pass.
        step_size = 2.0 * rate / n
        for u in range(n_units):
            sums = splat(0.0)
            for v in range(n_vectors):
                tanh = load(work, (u, v))
                error = load(work, (n_units, v))
                sums = sums + error * tanh
                store(work, (u, v), error * (1.0 - tanh * tanh))
            old_output = output[u]
            output[u] -= step_size * total(sums)
            for a in range(n_inputs):
                sums = splat(0.0)
                for v in range(n_vectors):
                    sums = sums + load(work, (u, v)) * load(x, (a, v))
                hidden[u, a] -= step_size * old_output * total(sums)
        sums = splat(0.0)
        for v in range(n_vectors):
            sums = sums + load(work, (n_units, v))
        output[n_units] -= step_size * total(sums)
