"""How a column is divided into subgroups."""

import numpy as np
import pandas as pd
from support import clinic, cohort_of


def test_subgroups_of_one_patient_of_a_ceiling_and_of_dates():
    table = pd.concat([clinic()] * 5, ignore_index=True)
    row = np.arange(300) % 60
    table = table.assign(
        site=np.where(row == 0, "Tiny", "Main"),
        oxygen=np.minimum(80 + row, 100),
        day=20190000 + row,
    )
    made = cohort_of(table, group="patient", subgroup=["site", "oxygen", "day"]).subgroups
    used = {name: sorted({one.levels[k] for k in one.codes}) for name, one in made.items()}
    assert used == {
        "site": ["(rare values)", "Main"],
        "oxygen": ["100 or more", "below 100"],
        "day": ["above 20190030", "up to 20190030"],
    }
