"""The options and the spec of stability selection."""

from markersift.methods.spec import EVERY_KIND, Method, MethodSpec, StudyContext
from markersift.options.base import Options

STABL = (
    "Hédou J, Marić I, Bellan G, et al. Discovery of sparse, reliable omic biomarkers with "
    "Stabl. Nat Biotechnol 2024;42:1581-93."
)


def _build(options: Options, context: StudyContext) -> Method:
    from markersift.methods.stability.method import Stability

    return Stability(max_size=context.max_size, runs=context.search.stability_runs)


SPECS = (
    MethodSpec(
        name="stability",
        phrase="stability selection against decoy markers",
        citation=STABL,
        build=_build,
        kinds=EVERY_KIND,
        why_not_in_auto="It runs once on all rows, to assess the stability of the selection.",
    ),
)
