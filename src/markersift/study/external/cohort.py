"""The new cohort, in the model's terms: its panel's values, and its classes."""

from dataclasses import dataclass, replace

import numpy as np

from markersift.cohort.columns import row_ids, understand
from markersift.cohort.groups import read_groups, require_grouped
from markersift.cohort.outcome.classes import merged_labels
from markersift.cohort.roles import Role
from markersift.cohort.subgroups import read_subgroups
from markersift.cohort.types import Cohort, Markers, Outcome
from markersift.core.arrays import Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.model.apply import Applied, apply_model
from markersift.model.saved import CategoricalMarker, Model, NumericMarker
from markersift.stats.splits import patients_per_class
from markersift.study.external.settings import ValidationSettings
from markersift.tables.labels import match_label
from markersift.tables.missing import Missing
from markersift.tables.names import is_id_name
from markersift.tables.numbers import read_numbers
from markersift.tables.table import Table

_OTHER, _NONE = -2, -1  # a row's class is not the model's, or is missing


@dataclass(frozen=True)
class NewCohort:
    table: Table  # of the rows that have one of the model's classes
    applied: Applied  # to those rows
    cohort: Cohort  # of those among them that got a prediction


def new_cohort(model: Model, whole: Table, settings: ValidationSettings) -> NewCohort:
    place = whole.find(settings.outcome or model.outcome, "--outcome")
    missing = Missing(whole, [*model.missing, *settings.missing], strict=False)
    codes, findings = _classes(model, whole, place, settings, missing)
    table, y = whole.take(codes >= 0), codes[codes >= 0]
    _require_classes(model, table, y, None)
    applied = apply_model(model, table, settings)
    groups = _groups(table, settings, applied.id_place, y)
    every_id = np.array(row_ids(whole, applied.id_place), object)
    ids = every_id[codes >= 0]
    for code, who, why in (
        ("missing-outcome", every_id[codes == _NONE], "without an outcome"),
        ("other-classes", every_id[codes == _OTHER], "of classes that the model does not have"),
        ("no-prediction", ids[applied.refused], "lacking most of the panel"),
    ):
        if len(who):
            message = f"Left out {counted(len(who), 'row')} {why}."
            findings.append(Finding(code=code, message=message, ids=tuple(who)))
    for name, counts in applied.unknown.items():
        message = (
            f"In {counted(counts.total(), 'row')}, '{name}' is {quoted(counts)}, which the study "
            "never had. That counts as missing, and the other codes may differ in meaning too."
        )
        findings.append(Finding(code="unknown-category", message=message))
    limited = [
        name
        for name in (model.columns if model.arrays is None else ())
        if read_numbers(table, at := table.find(name, ""), missing.of(at)).limited.any()
    ]
    if limited:
        message = f"In {quoted(limited)}, '<x' was read as half of x, and '>x' as x."
        findings.append(Finding(code="detection-limit", message=message))
    markers = Markers(
        tuple(model.marker_names),
        applied.values,
        {
            j: tuple(m.levels)
            for j, m in enumerate(model.markers)
            if isinstance(m, CategoricalMarker)
        },
        {m.name: m.unit for m in model.markers if isinstance(m, NumericMarker) and m.unit},
    )
    outcome = Outcome(whole.names[place], tuple(model.classes), y)
    cohort = Cohort(markers, outcome, groups, tuple(ids), None, (*whole.findings, *findings))
    cohort = replace(cohort, subgroups=read_subgroups(table, settings.subgroup, missing, groups))
    cohort = cohort.take(np.flatnonzero(~applied.refused))
    gaps = np.array(model.marker_names)[np.isnan(applied.values).mean(axis=1) > 0.5]
    why = (
        f" with a prediction ({quoted(gaps)} are mostly missing)"
        if applied.refused.any() and len(gaps)
        else ""
    )
    _require_classes(model, table, cohort.outcome.codes, cohort.groups, why)
    return NewCohort(table, applied, cohort)


def _classes(
    model: Model, table: Table, place: int, settings: ValidationSettings, missing: Missing
) -> tuple[Ints, list[Finding]]:
    """A label must be a class of the model, or one that its study merged or left out."""
    name = table.names[place]
    for label in settings.merge:
        if match_label(label, model.classes) is None:
            raise table.error(
                f"--merge makes a class '{label}', but the model's are {quoted(model.classes, 20)}."
            )
    labels, wanted, findings = merged_labels(
        table, place, settings.merge, settings.classes, missing.of_outcome(place)
    )
    known, found, unknown = list(model.labels), [], []
    for k, level in enumerate(labels.levels):
        code = match_label(level, model.classes)
        spellings = [level, *(bare for bare, text in table.codes(place).items() if text == level)]
        earlier = [known[j] for one in spellings if (j := match_label(one, known)) is not None]
        if code is None and earlier and (then := model.labels[earlier[0]]) is not None:
            code = model.classes.index(then)
        if wanted and k not in wanted:
            code = None
        elif code is None and not earlier:
            unknown.append(level)
        found.append(_OTHER if code is None else code)
    if unknown:
        raise table.error(
            f"'{name}' has {quoted(unknown)}, but the model's classes are "
            f"{quoted(model.classes, 20)}. Give --merge 'CLASS=LABEL' for each class whose "
            f"label differs, or name the classes to keep with --classes."
        )
    return np.array([*found, _NONE])[labels.codes], findings


def _require_classes(
    model: Model, table: Table, y: Ints, groups: Ints | None, why: str = ""
) -> None:
    patients = np.zeros(len(model.classes), np.int64)
    if len(y):
        patients[: y.max() + 1] = patients_per_class(y, groups)
    if patients.min() < 2:
        raise table.error(
            f"has {counted(patients.min(), 'patient')} of class "
            f"'{model.classes[patients.argmin()]}'{why}, and each of the model's classes needs at "
            "least 2. Use a cohort that has them."
        )


def _groups(
    table: Table, settings: ValidationSettings, id_place: int | None, y: Ints
) -> Ints | None:
    """As in a study, a patient ID that repeats must be the group."""
    if settings.group is not None:
        return read_groups(table, table.find(settings.group, "--group"))
    if settings.id is None:
        for place in range(table.described or len(table.names)):
            if (
                is_id_name(table.names[place])
                and understand(table, place, (), y).role is Role.REPEATED_ID
            ):
                require_grouped(table, place, None, validating=True)
    elif id_place is not None:
        require_grouped(table, id_place, None, validating=True)
    return None
