"""The options and the spec of forward selection."""

from markersift.methods.spec import Method, MethodSpec, StudyContext
from markersift.options.base import Options


def _build(options: Options, context: StudyContext) -> Method:
    from markersift.methods.forward.method import Forward

    return Forward(context.max_size)


def _why_not(options: Options, context: StudyContext) -> str | None:
    return None if context.panel.costs else "It is for a search by cost, with --costs."


SPECS = (
    MethodSpec(
        name="forward",
        phrase="forward selection followed by ridge logistic regression",
        build=_build,
        why_not_in_auto=_why_not,
    ),
)
