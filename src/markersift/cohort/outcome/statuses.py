"""Which label of a follow-up's end is the event, which a competing event, and which censoring."""

import re
from collections.abc import Iterable, Mapping

from markersift.cohort.outcome.classes import MOST_CLASSES, OutcomeColumn, require_no_missing_code
from markersift.cohort.outcome.positive import are_ambiguous_codes, polarity, positive_by_label
from markersift.cohort.rare import concealed
from markersift.core.errors import InputError, as_list, quoted
from markersift.outcomes.survival import STATUS_NAMES
from markersift.stats.follow_up import CENSORED, COMPETING, EVENT
from markersift.tables.labels import Labels, label_key, match_label
from markersift.tables.names import name_words

_CENSORING_NAME = re.compile(
    r"\b(cnsr|cens|censor\w*|alive|living|survived|survivor)\b|free$|^survival$"
)
_BARE_LABEL = re.compile(r"\d+|y|n|yes|no|true|false")
_NO_EVENT = re.compile(
    r"^(\d+ )?(no|not|without)\b|^0\b|\b(alive|living|free|censored|remission)\b"
)
_ENDS_FOLLOW_UP = re.compile(r"\b(dead|died|deaths?|deceased|transplant\w*)\b")
_LOST = re.compile(
    r"(\d+ )?(lost( to (follow ?up|fu))?|ltfu?|lfu|withdr[ae]wn?a?l?|drop(ped)? ?out|moved( away)?"
    r"|emigrated|censored|end of (study|follow ?up))"
)


def lost_labels(labels: Iterable[str]) -> list[str]:
    """Return the labels that say that a follow-up just ended, as "lost to follow-up" does."""
    return [label for label in labels if _LOST.fullmatch(name_words(label))]


def are_bare(levels: Iterable[str]) -> bool:
    """Return whether labels mean nothing without their column's name, as 0 and 1 do."""
    return all(_BARE_LABEL.fullmatch(label_key(level)) for level in levels)


def known_statuses(labels: Labels, known: Mapping[str, str | None]) -> list[int] | None:
    """Return each level's status as a model's study had it, or None if it lacked one of them."""
    statuses = []
    for level in labels.levels:
        index = match_label(level, known)
        name = known.get(concealed(level)) if index is None else list(known.values())[index]
        if name is None:
            return None
        statuses.append(STATUS_NAMES.index(name))
    return statuses


def statuses_of(
    source: OutcomeColumn, labels: Labels, competing: tuple[str, ...], event: str | None
) -> list[int]:
    """Return the status of each level. Only one that says so, or is left over, is censoring."""
    table = source.table
    levels = labels.levels
    statuses = [CENSORED] * len(levels)
    for label in competing:
        statuses[source.find_level(levels, label, "--competing")] = COMPETING
    lost = lost_labels(levels)
    others = tuple(
        level
        for level, status in zip(levels, statuses, strict=True)
        if status == CENSORED and level not in lost
    )
    if len(others) > MOST_CLASSES:
        raise table.error(
            f"'{source.name}' has {len(others):,} different values. With --time, --outcome is the "
            "column that says whether the event happened. The two may have been swapped."
        )
    if len(others) > 2:
        require_no_missing_code(source, others)
        raise table.error(
            f"'{source.name}' has {quoted(others)}, but a follow-up ends in the event or in "
            "censoring, and a third code is never taken for censoring. Name a competing event in "
            "--competing, or join codes with --merge, as in --merge event=1,2.",
            [{"competing": [level]} for level in others],
        )
    if event is not None:
        code = source.find_level(levels, event, "--positive")
        if statuses[code] == COMPETING:
            raise InputError(f"'{event}' is in both --positive and --competing. Choose one.")
        event = levels[code]
    else:
        event = _event_by_label(source, others)
    if event is None:
        return statuses
    statuses[levels.index(event)] = EVENT
    for other in others:
        if other != event and _may_be_an_event(other, beside_censoring=bool(lost)):
            raise table.error(
                f"'{other}' in '{source.name}' reads as an event. Name it in --competing or, "
                f"if it is censoring, give --merge 'censored={as_list([other])}'.",
                [{"competing": [other]}, {"merge": [f"censored={as_list([other])}"]}],
            )
    return statuses


def _may_be_an_event(label: str, *, beside_censoring: bool) -> bool:
    """Return whether the label that is left over beside the event may be another event.

    If a further label stands for censoring, this one is censoring only if it says so too.
    """
    words = name_words(label)
    sign = polarity(label_key(label))
    if sign < 0 or _NO_EVENT.search(words):
        return False
    if beside_censoring:
        return True
    return not are_bare([label]) and (sign > 0 or bool(_ENDS_FOLLOW_UP.search(words)))


def _event_by_label(source: OutcomeColumn, levels: tuple[str, ...]) -> str | None:
    """Return the one of at most two levels that is the event, or None if all are censoring."""
    cause = None
    if "event" in levels:
        return "event"
    if are_bare(levels) and _CENSORING_NAME.search(name_words(source.name)):
        cause = "under that name, 1 or yes may mean that there was no event"
    elif len(levels) < 2:
        return next((level for level in levels if polarity(label_key(level)) >= 0), None)
    elif are_ambiguous_codes(levels):
        cause = "1 means censored in R's survival data, and the event elsewhere"
    elif (code := positive_by_label(levels, source.value_labels)) is not None:
        return levels[code]
    raise InputError(
        f"{source.table.source}: '{source.name}' holds {quoted(levels)}, and "
        f"{cause or 'neither says that it is the event'}. Name the event with --merge event=LABEL "
        "or, in a study, with --positive.",
        {"positive": levels[-1]},
        choices=[{"positive": level} for level in levels],
    )
