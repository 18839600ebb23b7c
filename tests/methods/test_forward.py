"""Forward selection against statsmodels."""

import statsmodels.api as sm
from support import shifted, training_of

from markersift.methods.forward.method import forward_order


def test_forward_selection_is_that_of_least_squares():
    x, y = shifted(1, 80, 12)
    x[:, 3] += x[:, 0]
    chosen = []
    for _ in range(5):
        left = [j for j in range(12) if j not in chosen]
        chosen.append(
            min(left, key=lambda j: sm.OLS(y, sm.add_constant(x[:, [*chosen, j]])).fit().ssr)
        )
    assert forward_order(training_of(x, y), 5, per_cost=False).tolist() == chosen
