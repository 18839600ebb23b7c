"""The options and the spec of each network."""

from typing import Annotated, Literal

from pydantic import Field

from markersift.methods.logistic.spec import LogisticOptions
from markersift.methods.spec import NARROW, Method, MethodSpec, StudyContext
from markersift.options.base import Option, Options

NetForm = Literal["evidence", "least-squares"]


class NetworkOptions(Options):
    """The options of both networks."""

    topic = LogisticOptions.topic
    univariate_screen: Annotated[bool, Option("Screen the markers before a network too.")] = False
    hidden_units: Annotated[
        int | None,
        Field(ge=1, le=50),
        Option("The number of hidden units.", "N", "about log2 of the inputs"),
    ] = None


class BayesianNetOptions(NetworkOptions):
    """The options of the Bayesian-regularised network."""

    net_form: Annotated[NetForm, Option("The Bayesian network's objective.", "NAME")] = "evidence"


def _build(options: NetworkOptions, context: StudyContext) -> Method:
    from markersift.methods.networks.method import Network

    return Network(
        form=options.net_form if isinstance(options, BayesianNetOptions) else "backpropagation",
        max_size=context.max_size,
        units=options.hidden_units,
        starts=2 if context.inside_auto else None,
        screen=options.univariate_screen,
        max_rows=context.max_rows,
    )


def _why_not(options: NetworkOptions, context: StudyContext) -> str | None:
    """Return why ``auto`` leaves the Bayesian network out of this study, if it does."""
    from markersift.stats.splits import patients_per_class

    if context.n_markers > NARROW:
        return f"Past {NARROW} markers it needs a screen, which loses the interactions it is for."
    if context.n_columns > NARROW:
        return f"The categories' levels would give it more than {NARROW} inputs."
    fewest = patients_per_class(context.cohort.outcome.strata, context.cohort.groups).min()
    enough = max(40, 4 * context.n_markers)
    if fewest < enough:
        return f"It needs {enough} patients in each class here, and the smallest has {fewest}."
    return None


SPECS = (
    MethodSpec(
        name="bp-net",
        phrase="a backpropagation network",
        options=NetworkOptions,
        build=_build,
        why_not_in_auto="It is bayes-net without the protection against overfitting.",
    ),
    MethodSpec(
        name="bayes-net",
        phrase="a Bayesian-regularised network",
        citation="MacKay DJC. The evidence framework applied to classification networks. Neural "
        "Comput 1992;4:720-36.",
        options=BayesianNetOptions,
        build=_build,
        why_not_in_auto=_why_not,
    ),
)
