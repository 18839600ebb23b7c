"""Write the manual's lists of options, findings and public names: ``python3 dev.py docs``.

Each list replaces the text between ``<!-- generated: NAME -->`` and ``<!-- end -->`` in a page.
"""

import ast
import inspect
import re
import textwrap
import typing
from pathlib import Path

import markersift
from markersift.core.findings import CATALOGUE
from markersift.methods.registry import owners
from markersift.options.base import declared
from markersift.options.running import RunOptions
from markersift.options.table import ExternalOptions, PredictOptions
from markersift.study.settings import study_options

DISCOVER = [*study_options(), *declared([RunOptions])]
GUIDES = {
    "The file": "formats.md",
    "The table": "tables.md",
    "The panel": "panels.md",
    "The search": "methods.md",
    "Expression data": "expression.md",
    "The validation": "validation.md",
    "The report": "report.md#labels",
    "The run": "large-studies.md",
}
# The other members of these classes serve the package itself.
OUTPUT_MEMBERS = ["verdict", "save", "tables", "figure_names", "figure"]
MEMBERS = {
    "Study": OUTPUT_MEMBERS,
    "Validation": OUTPUT_MEMBERS,
    "Model": ["predict", "save", "marker_names", "columns", "outcome_kind", "card", "risk_table"],
}
ESTIMATOR_METHODS = ["fit", "predict", "predict_proba", "score"]
WIDTH = 96


def table(header, rows):
    """Return a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def as_code(names):
    """Return these names as code, with commas between them."""
    return ", ".join(f"`{name}`" for name in names)


def with_code(text):
    """Return plain text with its options and file names marked as code."""
    return re.sub(r"--[a-z-]+( COLUMN=CODE)?|\*|[\w/]+\.(csv|json)\b", r"`\g<0>`", text)


def option_row(option):
    """Return one option's spellings, default and meaning."""
    spellings = (f"{flag} {option.about.metavar}".strip() for flag in option.flags)
    meaning = with_code(option.help)
    if methods := owners(option.name):
        meaning += f" For {as_code(methods)}."
    return [as_code(spellings), with_code(option.default_text), meaning]


def option_table(options):
    """Return a table of these options, under their topics."""
    rows = []
    for topic in dict.fromkeys(option.topic for option in options):
        heading = f"[{topic}]({GUIDES[topic]})" if topic in GUIDES else topic
        rows.append([f"**{heading}**", "", ""])
        rows += [option_row(option) for option in options if option.topic == topic]
    return table(["Option", "Default", "Meaning"], rows)


def options_beside_discover(record):
    """Return a table of a command's own options, and name those that it shares with discover."""
    known = [option_row(option) for option in DISCOVER]
    options = declared([record])
    own = [option for option in options if option_row(option) not in known]
    shared = [option.flags[0] for option in options if option_row(option) in known]
    sentence = f"It also takes these options of `discover`: {as_code(shared)}."
    return f"{option_table(own)}\n\n{textwrap.fill(sentence, 120, break_on_hyphens=False)}"


def findings():
    """Return a table of the findings of each topic."""
    parts = []
    for topic, entries in CATALOGUE.items():
        rows = [
            [f"`{code}`", entry["meaning"], with_code(entry["remedy"])]
            for code, entry in entries.items()
        ]
        parts += [f"## {topic}", table(["Code", "Meaning", "What to do"], rows)]
    return "\n\n".join(parts)


def signature(name, function):
    """Return a signature as the source spells it, so that aliases such as ArrayLike are kept."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    definition.args.args = [one for one in definition.args.args if one.arg != "self"]
    text = f"{name}({ast.unparse(definition.args)})"
    if definition.name != "__init__":
        text += f" -> {ast.unparse(definition.returns)}"
    text = re.sub(r"(: |-> )'(.*?)'", r"\1\2", text).replace("=", " = ")
    lines = []
    for piece in re.split(r"(?<=,) (?=\*|\w+: )", text):
        if lines and len(lines[-1]) + len(piece) < WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return "```py\n" + "\n    ".join(lines) + "\n```"


def docstring(thing):
    """Return a docstring as Markdown, with a table for its parameters and for its attributes."""
    text = inspect.getdoc(thing).replace("``", "`")
    description, *sections = re.split(r"\n+(\w+)\n-{3,}\n", text)
    parts = [description]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = [line.split(" : ", 1) for line in re.sub(r"\n +", " ", body).splitlines()]
        if title == "Options":
            names = as_code(name for name, _ in entries)
            parts.append(textwrap.fill(f"Its [options](commands.md) are {names}.", 120))
        else:
            rows = [[as_code(names.split(", ")), meaning] for names, meaning in entries]
            parts.append(table([title.removesuffix("s"), "Meaning"], rows))
    return "\n\n".join(parts)


def function_entry(name, function):
    """Return a function's signature and docstring, and the fields of a tuple that it returns."""
    parts = [signature(name, function), docstring(function)]
    returned = function.__annotations__["return"]
    for kind in typing.get_args(returned) or [returned]:
        if hasattr(kind, "_fields"):
            parts.append(f"`{kind.__name__}` has the fields {as_code(kind._fields)}.")
    return parts


def class_entry(name, cls):
    """Return a class's docstring and members, and its signature if users construct it."""
    if name not in MEMBERS:
        return [signature(name, cls.__init__), docstring(cls), *estimator_methods(cls)]
    parts = [docstring(cls)]
    for member_name in MEMBERS[name]:
        member = getattr(cls, member_name)
        parts.append(f"#### `{name}.{member_name}`")
        if isinstance(member, property):
            parts.append(docstring(member))
        else:
            parts += function_entry(member_name, member)
    return parts


def estimator_methods(cls):
    """Return a table of the methods that an estimator does not take from scikit-learn, if any."""
    rows = []
    for name in ESTIMATOR_METHODS:
        method = getattr(cls, name, None)
        if method is not None and method.__module__.startswith("markersift"):
            _, *given = inspect.signature(method).parameters.values()
            parameters = ", ".join(str(one.replace(annotation=one.empty)) for one in given)
            rows.append([f"`{name}({parameters})`", " ".join(docstring(method).split())])
    return [table(["Method", "Meaning"], rows)] if rows else []


def api():
    """Return an entry for each public function and class."""
    groups = {"Functions": [], "Classes": [], "Estimators": []}
    for name in markersift.__all__:
        thing = getattr(markersift, name)
        if inspect.isfunction(thing):
            groups["Functions"] += [f"### `{name}`", *function_entry(name, thing)]
        elif inspect.isclass(thing):
            group = "Estimators" if hasattr(thing, "fit") else "Classes"
            groups[group] += [f"### `{name}`", *class_entry(name, thing)]
    return "\n\n".join(part for title, parts in groups.items() for part in [f"## {title}", *parts])


LISTS = {
    "discover": lambda: option_table(DISCOVER),
    "predict": lambda: options_beside_discover(PredictOptions),
    "validate": lambda: options_beside_discover(ExternalOptions),
    "findings": findings,
    "api": api,
}


def filled(page):
    """Return the text of a page with each of its lists made anew."""
    return re.sub(
        r"^(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{LISTS[found[2]]()}\n\n{found[3]}",
        page,
        flags=re.S | re.M,
    )


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(filled(path.read_text("utf-8")), "utf-8", newline="\n")
