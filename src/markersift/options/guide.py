"""Plain words for the options that decide a study, for users who fill in a form.

An option needs no entry here. Without one, a form offers it under its topic, by its own name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Kind:
    """A kind of outcome, as a form offers it.

    Attributes
    ----------
    label, example : what the user chooses it by.
    asks : the options that it uses. Those that only other kinds ask for are not given to a study.
    needs : the one among them without which it is not this kind.
    implies : what choosing it says, where no option that it asks for would.
    """

    label: str
    example: str
    asks: tuple[str, ...] = ()
    needs: str | None = None
    implies: Mapping[str, str] = field(default_factory=dict)


KINDS = {
    "classes": Kind(
        "Classes",
        "Case or control, or one of several diagnoses.",
        asks=("positive", "classes", "merge"),
        implies={"outcome_kind": "classes"},
    ),
    "survival": Kind(
        "A time to an event",
        "Death or relapse, with each patient's follow-up time.",
        asks=("time", "positive", "horizon", "competing", "merge"),
        needs="time",
    ),
    "continuous": Kind(
        "A measured value",
        "A score or a level on a continuous scale.",
        implies={"outcome_kind": "continuous"},
    ),
    "matched": Kind(
        "Matched sets",
        "Each case has its own controls, or samples are paired.",
        asks=("matched", "positive", "classes", "merge"),
        needs="matched",
    ),
}
# The options that describe one outcome column, and so do not hold for another.
OF_ONE_OUTCOME = ("positive", "classes", "merge", "competing")

# The options that give a column a role, and the role's name.
ROLES = {
    "outcome": "Outcome",
    "time": "Follow-up time",
    "drop": "Leave out",
    "allow": "Marker, whatever it looks like",
    "categorical": "Codes for categories",
    "keep": "In every panel",
    "covariates": "Clinical marker",
    "id": "Names the rows",
    "group": "Patient, with several rows",
    "site": "Site",
    "batch": "Batch",
    "matched": "Matched set",
    "subgroup": "Subgroups to report",
}

# An option's heading, where its name does not say enough.
LABELS = {
    "outcome": "Outcome column",
    "time": "Follow-up time column",
    "matched": "Column of the matched sets",
    "positive": "Positive class or event",
    "competing": "Competing events",
    "classes": "Classes to use",
    "merge": "Classes to merge",
    "samples": "Sample sheet",
    "samples_sheet": "Sheet of the sample sheet",
    "tables": "Further tables",
    "id": "ID column",
    "max_size": "Largest panel",
}

# What a choice that settles a stop does. {} stands for its value.
ACTIONS = {
    "drop": "Leave out {}",
    "allow": "Keep {} among the markers",
    "time": "Use {} as the follow-up time",
    "group": "Keep the rows of each {} together",
    "matched": "Compare within the sets of {}",
    "site": "Treat {} as the site",
    "batch": "Correct for {} as a batch",
    "positive": "Predict {}",
    "competing": "Treat {} as a competing event",
    "classes": "Use the classes {}",
    "merge": "Merge as {}",
    "missing": "Treat {} as missing",
    "below": "Read {} as below the range",
    "above": "Read {} as above the range",
    "categorical": "Read {} as categories",
    "independent": "All rows are different patients",
    "outcome_kind": "Treat the outcome as {}",
    "sheet": "Read the sheet {}",
}
