"""The names and units under which a report shows columns and their values."""

from collections.abc import Iterable

from pydantic import Field

from markersift.core.schema import Record


class DisplayNames(Record):
    """The user's labels, each by its column's name. Whatever has none keeps its own name."""

    names: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, str]] = Field(default_factory=dict)  # of classes and categories

    def name(self, column: str) -> str:
        """Return the name to show for a column."""
        return self.names.get(column, column)

    def names_of(self, columns: Iterable[str]) -> list[str]:
        """Return the name to show for each of some columns."""
        return list(map(self.name, columns))

    def with_unit(self, column: str, unit: str | None = None) -> str:
        """Return a column's name with its unit in brackets. ``unit`` serves if none was given."""
        unit = self.units.get(column, unit)
        return f"{self.name(column)} ({unit})" if unit else self.name(column)

    def value(self, column: str, value: str) -> str:
        """Return the name to show for one of a column's classes or categories."""
        return self.values.get(column, {}).get(value, value)


NO_LABELS = DisplayNames()
