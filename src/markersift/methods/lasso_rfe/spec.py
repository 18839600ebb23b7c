"""The options and the spec of Lasso-RFE."""

from typing import Annotated, Literal

from pydantic import Field

from markersift.methods.spec import FOR_WIDE_TABLES, NARROW, Method, MethodSpec, StudyContext
from markersift.options.base import Option, Options

RfeProtocol = Literal["half-samples", "paper"]


class LassoRfeOptions(Options):
    """The options of Lasso-RFE."""

    topic = "Lasso-RFE"
    rfe_protocol: Annotated[
        RfeProtocol, Option("How the selection frequencies are found.", "NAME")
    ] = "half-samples"
    rfe_runs: Annotated[
        int | None,
        Field(ge=2, le=10_000),
        Option("The lasso runs in each round.", "N", "50, or 500 for paper"),
    ] = None


def _build(options: LassoRfeOptions, context: StudyContext) -> Method:
    from markersift.methods.lasso_rfe.method import LassoRfe

    fast = context.inside_auto and options.rfe_protocol == "half-samples"
    return LassoRfe(
        max_size=context.max_size,
        protocol=options.rfe_protocol,
        runs=options.rfe_runs or (10 if fast else None),
        fast=fast,
        max_rows=context.max_rows,
    )


def _why_not(options: LassoRfeOptions, context: StudyContext) -> str | None:
    """Return why ``auto`` leaves the method out of this study, if it does."""
    return None if context.n_markers > NARROW else FOR_WIDE_TABLES


SPECS = (
    MethodSpec(
        name="lasso-rfe",
        phrase="lasso-based recursive elimination with a support vector machine",
        options=LassoRfeOptions,
        build=_build,
        why_not_in_auto=_why_not,
    ),
)
