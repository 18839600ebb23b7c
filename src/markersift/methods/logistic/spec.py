"""The options and the spec of screened logistic regression."""

from typing import Annotated, Literal

from markersift.methods.spec import Method, MethodSpec, StudyContext
from markersift.options.base import Option, Options

ScreenTest = Literal["likelihood-ratio", "wald"]


class LogisticOptions(Options):
    """The options of screened logistic regression."""

    topic = "Logistic regression and networks"
    screen_test: Annotated[ScreenTest, Option("The test of each marker alone.", "NAME")] = (
        "likelihood-ratio"
    )


def _build(options: LogisticOptions, context: StudyContext) -> Method:
    from markersift.methods.logistic.method import ScreenedLogistic

    return ScreenedLogistic(context.max_size, options.screen_test)


SPECS = (
    MethodSpec(
        name="logistic",
        phrase="logistic regression after a univariate screen",
        options=LogisticOptions,
        build=_build,
        why_not_in_auto="It fits what sparse-ridge fits, without shrinkage.",
    ),
)
