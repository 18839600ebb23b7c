"""Everything that decides a study's result."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from markersift.core.errors import InputError
from markersift.methods.options import MethodOptions
from markersift.methods.penalized import PENALTIES
from markersift.methods.registry import AUTO, COVARIATES, expand
from markersift.options.table import (
    FileName,
    LabelList,
    Share,
    TableOptions,
    as_labels,
    checked_options,
)

Step = Literal["repeats", "quality", "log", "quantile", "duplicates"]


class Settings(MethodOptions, TableOptions):
    method: LabelList = ("auto",)
    budget: NonNegativeFloat | None = None
    sensitivity: Share | None = None
    specificity: Share | None = None
    prevalence: Share | None = None
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    seed: NonNegativeInt = 0
    counts: bool | None = None  # None: if they look like it
    expression: bool = False
    preprocess: Annotated[tuple[Step, ...], BeforeValidator(as_labels)] = ()
    annotation: FileName | None = None
    probe_level: FileName | None = None

    @property
    def steps(self) -> set[str]:
        return set(get_args(Step) if self.expression else self.preprocess)

    @property
    def methods(self) -> list[str]:
        names = expand(self.method)
        if self.penalty_weights and set(names).isdisjoint([*PENALTIES, "sparse-ridge", AUTO]):
            raise InputError(
                f"--penalty-weights is for --method {', '.join(PENALTIES)}. Add one of those."
            )
        if self.graph is not None and set(names).isdisjoint(["graph", AUTO]):
            raise InputError("--graph is for --method graph. Add that, or leave --graph out.")
        if COVARIATES in names and not self.keep:
            raise InputError(f"--method {COVARIATES} needs some. Name them in --keep.")
        return names


def make_settings(options: dict[str, Any]) -> Settings:
    return checked_options(Settings, options)
