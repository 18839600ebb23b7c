"""Everything that decides a study's result. Nothing here imports NumPy."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from markersift.core.errors import InputError
from markersift.methods import auto
from markersift.methods.given_panel.spec import GIVEN_PANEL
from markersift.methods.registry import METHODS, canonical
from markersift.options.base import Declared, Options, declared, require_known
from markersift.options.study import (
    AUTO,
    ExpressionOptions,
    PanelOptions,
    ReportOptions,
    SearchOptions,
    ValidationOptions,
)
from markersift.options.table import TableOptions

METHOD_RECORDS = tuple(dict.fromkeys(spec.options for spec in METHODS.values()))
RECORDS: tuple[type[Options], ...] = (
    TableOptions,
    PanelOptions,
    SearchOptions,
    *METHOD_RECORDS,
    ExpressionOptions,
    ValidationOptions,
    ReportOptions,
)


def study_options() -> list[Declared]:
    """Return every option of a study, by topic. The help of ``--method`` lists the registry."""
    every = declared(RECORDS)
    topics = list(dict.fromkeys([every[0].topic, *(record.topic for record in RECORDS)]))
    options = []
    for option in sorted(every, key=lambda option: topics.index(option.topic)):
        if option.name == "method":
            text = f"{option.about.help} Any of: auto, {', '.join(METHODS)}."
            option = replace(option, about=replace(option.about, help=text))
        options.append(option)
    return options


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A study's options, by topic and by method. Users give them under flat names."""

    table: TableOptions
    panel: PanelOptions
    search: SearchOptions
    by_method: auto.MethodOptions
    expression: ExpressionOptions
    validation: ValidationOptions
    report: ReportOptions
    # Options that are dropped, and not refused, where their method does not run.
    lenient: frozenset[str] = frozenset()

    @classmethod
    def checked(cls, given: Mapping[str, Any], lenient: Collection[str] = ()) -> Self:
        """Return the settings from options under their flat names. None stands for the default."""
        require_known(given, (name for record in RECORDS for name in record.model_fields))

        def part(record: Any) -> Any:
            return record.checked({key: given[key] for key in record.model_fields if key in given})

        return cls(
            table=part(TableOptions),
            panel=part(PanelOptions),
            search=part(SearchOptions),
            by_method={record: part(record) for record in METHOD_RECORDS},
            expression=part(ExpressionOptions),
            validation=part(ValidationOptions),
            report=part(ReportOptions),
            lenient=frozenset(lenient),
        )

    @property
    def methods(self) -> list[str]:
        """The methods that the user named, as the registry spells them."""
        named = canonical(self.search.method)
        if self.expression.ratios and (self.table.site or self.table.batch or self.table.tables):
            raise InputError(
                "--ratios cancels a factor that all of a sample's values share. There is no such "
                "factor across the tables of --table, or once --site or --batch has moved each "
                "marker. Leave one of them out."
            )
        if not self.table.panel:
            return named
        if self.expression.ratios:
            raise InputError(
                "--panel fits its markers singly, and --ratios chooses pairs. To have the ratios "
                "made from these markers, name them in --markers."
            )
        if named not in ([AUTO], [GIVEN_PANEL]):
            raise InputError(
                "--panel fits exactly its markers, so it takes no --method. To let a method choose "
                "among them, name them in --markers."
            )
        return [GIVEN_PANEL]

    def flat(self, *, only_given: bool = False) -> dict[str, Any]:
        """Return the options under their flat names, as JSON can hold them."""
        records = (
            self.table,
            self.panel,
            self.search,
            *self.by_method.values(),
            self.expression,
            self.validation,
            self.report,
        )
        return {
            name: value
            for record in records
            for name, value in record.model_dump(mode="json", exclude_unset=only_given).items()
        }

    def for_methods(self, running: Collection[str], left_out: Mapping[str, str]) -> Self:
        """Return the settings for these methods, and refuse an option of any other."""
        dropped = self.lenient.intersection(auto.unused_options(self.by_method, running))
        settings = self
        if dropped:
            given = self.flat(only_given=True) | {"tables": self.table.tables or None}
            settings = self.checked(
                {key: given[key] for key in given.keys() - dropped}, self.lenient
            )
        auto.require_options_used(settings.by_method, running, left_out)
        return settings
