"""Which methods a study runs: those that the user names, and for ``auto`` those that suit it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from markersift.core.errors import InputError
from markersift.methods.references.spec import COVARIATES
from markersift.methods.registry import METHODS, owners
from markersift.methods.spec import AnySpec, Method, StudyContext
from markersift.options.base import Options, flag
from markersift.options.study import AUTO

# The options of each method, by the record that its spec names.
MethodOptions = Mapping[type[Options], Options]


@dataclass(frozen=True)
class Roster:
    """The methods of one study."""

    methods: dict[str, Method]
    left_out: dict[str, str]  # by auto, each with the reason
    asked_for: frozenset[str]  # by name, or by their options


def roster(named: Collection[str], options: MethodOptions, context: StudyContext) -> Roster:
    """Build the methods that are to run. ``named`` are keys of the registry, and perhaps auto."""
    kind = context.cohort.outcome.kind
    if kind != "classes" and context.search.resample not in (None, "none"):
        cause = (
            "which would break up matched sets"
            if kind == "matched"
            else "and this outcome has none"
        )
        raise InputError(f"--resample evens out classes, {cause}. Leave it out.")
    methods = {}
    left_out = {}
    for name, spec in METHODS.items():
        own = options[spec.options]
        unfit = _why_other_kind(spec, context)
        other_terms = _why_other_terms(spec, context)
        if name in named or (name == COVARIATES and context.table.keep):
            if unfit:
                raise InputError(f"--method {name} cannot model this outcome. {unfit}")
            if other_terms:
                raise InputError(f"--method {name} cannot run here. {other_terms}")
            methods[name] = spec.build(own, context)
        elif AUTO in named and name != COVARIATES:
            why_not = spec.why_not_in_auto
            reason = unfit or other_terms
            reason = reason or (why_not if isinstance(why_not, str) else why_not(own, context))
            if reason:
                left_out[name] = reason
            else:
                methods[name] = spec.build(own, replace(context, inside_auto=True))
    # The reasons that are particular to this study come first.
    order = sorted(left_out, key=lambda name: isinstance(METHODS[name].why_not_in_auto, str))
    asked_for = frozenset(
        name
        for name in methods
        if name in named or METHODS[name].asked_for(options[METHODS[name].options])
    )
    return Roster(methods, {name: left_out[name] for name in order}, asked_for)


def _why_other_kind(spec: AnySpec, context: StudyContext) -> str | None:
    """Return why a method does not suit this kind of outcome, if it does not."""
    kind = context.cohort.outcome.kind
    if kind in spec.kinds:
        return None
    if kind == "matched":
        return "It cannot condition on matched sets."
    return f"It is for {' or '.join(spec.kinds)} only."


def _why_other_terms(spec: AnySpec, context: StudyContext) -> str | None:
    """Return why a method does not suit a study of ratios, or one of single markers."""
    if spec.on_ratios in (None, context.constraints.parts is not None):
        return None
    return "It needs --ratios." if spec.on_ratios else "It takes single markers, and not --ratios."


def may_run(named: Collection[str]) -> list[str]:
    """Return the methods that can run under these names, whatever the cohort."""
    return [
        name
        for name, spec in METHODS.items()
        if name in named or (AUTO in named and callable(spec.why_not_in_auto))
    ]


def unused_options(options: MethodOptions, running: Collection[str]) -> list[str]:
    """Return the options that were set, although none of their methods runs."""
    changed = dict.fromkeys(name for record in options.values() for name in record.changed())
    return [name for name in changed if set(owners(name)).isdisjoint(running)]


def require_options_used(
    options: MethodOptions, running: Collection[str], left_out: Mapping[str, str]
) -> None:
    """Refuse an option that would have no effect, and name the method that it belongs to."""
    for name in unused_options(options, running):
        methods = owners(name)
        if len(methods) > 1:
            cause = "and none of them runs here. Add one of those"
        elif methods[0] in left_out:
            cause = f"which auto leaves out here. {left_out[methods[0]]} Add that method"
        else:
            cause = "which does not run here. Add that method"
        raise InputError(
            f"{flag(name)} is for --method {', '.join(methods)}, {cause}, or leave "
            f"{flag(name)} out."
        )
