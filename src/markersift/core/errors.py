"""The one error that users are meant to see, and the wording helpers its messages share."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

# One way past a problem: options by name. A list adds to what its option already holds.
Choice = Mapping[str, str | bool | list[str]]


class InputError(ValueError):
    """Input or settings that cannot be used. The message gives the place, cause and remedy."""

    def __init__(
        self,
        message: str,
        settles: Mapping[str, str | list[str]] | None = None,
        *,
        choices: Sequence[Choice] = (),
    ) -> None:
        """Keep the options, by name, with which the run would most likely go on.

        ``choices`` are all the ways on that the message offers, if that is not the only one.
        """
        super().__init__(message)
        self.settles = settles or {}
        self.choices = tuple(choices)
        if settles and not choices:
            self.choices = (settles,)


def quoted(names: Iterable[str], most: int = 8) -> str:
    """Return at most ``most`` names as a list in prose, such as ``'a', 'b' and 3 more``."""
    items = [f"'{name}'" for name in names]
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    if len(items) > 1:
        return f"{', '.join(items[:-1])} and {items[-1]}"
    return "".join(items)


def clauses_of(clauses: list[str], most: int = 12) -> str:
    """Return the first clauses of a long list, and count the others."""
    listed = "; ".join(clauses[:most])
    if len(clauses) > most:
        listed += f"; and {len(clauses) - most:,} more"
    return listed


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return a count with its noun, such as ``1 row`` or ``2,000 rows``."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists the first few."""
    by_key = {name.casefold(): name for name in known if name}
    nearest = difflib.get_close_matches(wanted.casefold(), by_key, n=1)
    if nearest:
        return f"Did you mean '{by_key[nearest[0]]}'?"
    return f"Choose from {quoted(by_key.values())}."


def as_list(names: Iterable[str]) -> str:
    """Return names as an option takes them: with commas between, and quoted if they have one."""
    return ",".join(f'"{name}"' if "," in name else name for name in names)
