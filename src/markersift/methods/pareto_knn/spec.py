"""The options and the spec of the Pareto kNN search."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from markersift.core.errors import InputError
from markersift.methods.spec import Method, MethodSpec, StudyContext
from markersift.options.base import Option, Options

Genome = Literal["mask", "weights", "weights-with-mask", "all"]
Distance = Literal["euclidean", "mahalanobis"]


class ParetoKnnOptions(Options):
    """The options of the Pareto kNN search."""

    topic = "Pareto kNN"
    genome: Annotated[Genome, Option("What the search varies.", "NAME")] = "mask"
    neighbours: Annotated[PositiveInt, Option("The number of neighbours.", "K")] = 5
    distance: Annotated[Distance, Option("The metric.", "NAME")] = "euclidean"
    balanced_error: Annotated[bool, Option("Each class counts the same in the error.")] = False
    prototypes: Annotated[bool, Option("Also select the patients who may be neighbours.")] = False
    ensemble: Annotated[bool, Option("Up to 5 members of the front vote.")] = False
    population: Annotated[
        int | None,
        Field(ge=2, le=10_000),
        Option("The size of the population.", "N", "200, or 100 past 150 rows"),
    ] = None
    generations: Annotated[
        int | None, Field(ge=1, le=10_000), Option("The number of generations.", "N", "100")
    ] = None


def _build(options: ParetoKnnOptions, context: StudyContext) -> Method:
    from markersift.methods.pareto_knn.method import ParetoKnn

    if options.neighbours >= context.n_rows:
        raise InputError(
            f"--neighbours is {options.neighbours}, but each of the {context.n_rows} rows has only "
            f"{context.n_rows - 1} others. Lower it."
        )
    return ParetoKnn(
        max_size=context.max_size if "mask" in options.genome else context.panel.max_size,
        genome=options.genome,
        k=options.neighbours,
        distance=options.distance,
        balanced=options.balanced_error,
        prototypes=options.prototypes,
        ensemble=options.ensemble,
        population=options.population or (30 if context.inside_auto else None),
        generations=options.generations or (10 if context.inside_auto else 100),
    )


def _why_not(options: ParetoKnnOptions, context: StudyContext) -> str | None:
    """Return why ``auto`` leaves the method out of this study, if it does."""
    if context.n_markers <= 25 and 100 <= context.n_rows <= 400:
        return None
    return "It is for up to 25 markers and 100 to 400 rows: beyond, it is noisy or slow."


SPECS = (
    MethodSpec(
        name="pareto-knn",
        phrase="a genetic search for nearest-neighbour panels",
        citation="Novoselova NA, Mastykin AS, Tom IE. [An evolutionary approach to selecting "
        "informative features in the analysis of medical data]. Iskusstvennyi Intellekt 2008. "
        "Russian.",
        further_citations=(
            "Deb K, Pratap A, Agarwal S, Meyarivan T. A fast and elitist multiobjective genetic "
            "algorithm: NSGA-II. IEEE Trans Evol Comput 2002;6:182-97.",
        ),
        options=ParetoKnnOptions,
        build=_build,
        why_not_in_auto=_why_not,
    ),
)
