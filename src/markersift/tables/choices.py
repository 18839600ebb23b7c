"""What a user, or a saved model, chooses among the readings that an export allows."""

from dataclasses import dataclass
from typing import Literal

from markersift.core.schema import Record
from markersift.options.table import Replicates

# What a format says its values are: logarithms, amounts such as intensities, or sequencing counts.
StatedScale = Literal["log", "amount", "counts"]
PLAIN = "plain table"  # the format of a file that was read with --plain
ALL_VISITS = "all"


class Export(Record):
    """How one export was read. A model saves it, so that new samples are read in the same way."""

    format: str
    description: str = ""  # for a paper's methods
    quantity: str | None = None
    visits: tuple[str, ...] = ()
    replicates: Replicates | None = None
    undetected: Literal["zero", "gap"] | None = None  # how a mass spectrometer's were read
    visit_fields: tuple[str, ...] = ()  # the fields that had values at the chosen visits
    long: tuple[str, ...] = ()  # the columns of the sample, the analyte and the value
    dropped: tuple[str, ...] = ()  # fields with several values that were not needed


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The options that bear on exports. What the user left open is as a model ``learned`` it."""

    plain: bool = False
    quantities: tuple[str, ...] = ()
    visits: tuple[str, ...] = ()
    replicates: Replicates | None = None
    long: tuple[str, ...] = ()
    id: str | None = None
    group: str | None = None
    dropped: tuple[str, ...] = ()
    learned: tuple[Export, ...] = ()

    @property
    def replicate_rule(self) -> Replicates | None:
        """What becomes of several values of one sample and analyte, if that was chosen."""
        learned = (export.replicates for export in self.learned)
        return self.replicates or next(filter(None, learned), None)

    @property
    def long_columns(self) -> list[tuple[str, ...]]:
        """The sets of three columns that are known to make a long table."""
        return [self.long] if self.long else [one.long for one in self.learned if one.long]
