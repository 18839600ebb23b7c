"""How an option is declared, listed and checked.

An option is a field of an ``Options`` record, annotated with an ``Option``. The command line, the
settings file, the Python signatures and the manual's tables are all made from those fields.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from markersift.core.errors import InputError, suggestion
from markersift.options.values import FileName, parse_list

# In Python, ``table`` is the first table, so the list of the others has another name than its flag.
_IN_THE_SINGULAR = {"tables": "table"}


@dataclass(frozen=True)
class Option:
    """What users are told about an option.

    Attributes
    ----------
    help : what the option does, in whole sentences.
    metavar : what stands for its value. ``FILE`` also marks the value as a path.
    default : the default in words, where its value does not say it.
    topic : its heading, where that is not the topic of the record that declares it.
    parse : turns the command line's texts into its value, where a list of names will not do.
    """

    help: str
    metavar: str = ""
    default: str | None = None
    topic: str | None = None
    parse: Callable[[list[str]], Any] | None = None


class Options(BaseModel):
    """An immutable group of options. ``topic`` is its heading in the help and in the manual."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    topic: ClassVar[str] = ""

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Return the record of options that were given by name. None stands for the default."""
        require_known(given, cls.model_fields)
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            option = flag(str(first["loc"][0]))
            rule = first["msg"].replace("Input should", "It must")
            raise InputError(f"{option} cannot be {first['input']!r}. {rule}.") from None

    def changed(self) -> list[str]:
        """Return the names of the options that differ from their defaults."""
        return [
            option.name
            for option in declared([type(self)])
            if getattr(self, option.name) != option.default
        ]


@dataclass(frozen=True)
class Declared:
    """One option, with all that an interface needs to offer it."""

    name: str
    annotation: Any
    default: Any
    topic: str
    about: Option

    @property
    def value_type(self) -> Any:
        """The type of its value, without constraints and without None."""
        annotation = self.annotation
        while get_origin(annotation) in (Annotated, Union, UnionType):
            annotation = next(part for part in get_args(annotation) if part is not NoneType)
        return annotation

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that it may take, if they are few."""
        return get_args(self.value_type) if get_origin(self.value_type) is Literal else ()

    @property
    def flags(self) -> list[str]:
        """How it is typed. A switch that is neither on nor off by default has two spellings."""
        if self.value_type is bool and self.default is None:
            return [flag(self.name), flag(f"no_{self.name}")]
        return [flag(self.name)]

    @property
    def is_file(self) -> bool:
        """Whether its value is a path."""
        return self.about.metavar == "FILE"

    @property
    def may_be_file(self) -> bool:
        """Whether its value is a path, or may be one, as that of ``--compare`` may."""
        return self.is_file or FileName in get_args(self.annotation)

    @property
    def is_list(self) -> bool:
        """Whether it may be given several times."""
        return get_origin(self.value_type) in (tuple, dict)

    def parse(self, texts: list[str]) -> Any:
        """Return the value of a list, from what was typed each time that it was given."""
        return (self.about.parse or parse_list)(texts)

    @property
    def help(self) -> str:
        """Its help, with its choices."""
        if not self.choices:
            return self.about.help
        return f"{self.about.help} One of: {', '.join(self.choices)}."

    @property
    def default_text(self) -> str:
        """Its default as users read it, or nothing if it is simply unset."""
        if self.about.default is not None:
            return self.about.default
        if self.default is None or self.default is False or self.default in ((), {}):
            return ""
        if isinstance(self.default, tuple):
            return ", ".join(self.default)
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)

    @property
    def help_with_default(self) -> str:
        """Its help, and its default if it has one."""
        return f"{self.help} Default: {self.default_text}." if self.default_text else self.help


def declared(records: Iterable[type[Options]]) -> list[Declared]:
    """Return the options of these records in their order, each once."""
    found: dict[str, Declared] = {}
    for record in records:
        for name, field in record.model_fields.items():
            (about,) = (item for item in field.metadata if isinstance(item, Option))
            owner = next(
                parent
                for parent in reversed(record.__mro__)
                if issubclass(parent, Options) and name in parent.model_fields
            )
            option = Declared(
                name=name,
                annotation=field.annotation,
                default=field.get_default(call_default_factory=True),
                topic=about.topic or owner.topic,
                about=about,
            )
            found.setdefault(name, option)
    return list(found.values())


def flag(name: str) -> str:
    """Return an option's name as it is typed: ``max_size`` is ``--max-size``."""
    return "--" + _IN_THE_SINGULAR.get(name, name).replace("_", "-")


def require_known(given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a name that is no option, and offer the nearest one."""
    names = list(known)
    for name in given:
        if name not in names:
            raise InputError(f"'{name}' is not an option. {suggestion(name, names)}")
