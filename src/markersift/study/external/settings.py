"""What the user says about an external validation."""

from pydantic import Field

from markersift.options.table import FileName, Label, LabelList, PredictOptions


class ValidationSettings(PredictOptions):
    outcome: Label | None = None  # by default, the model's
    merge: dict[Label, LabelList] = Field(default_factory=dict)
    classes: LabelList = ()
    group: Label | None = None
    subgroup: LabelList = ()
    compare: FileName | None = None  # a column of scores, or another model's file
    recalibrate: bool = False
