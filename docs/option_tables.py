"""Write the tables of options in commands.md from the option records: ``python3 dev.py docs``."""

import re
from pathlib import Path

from markersift.methods.registry import owners
from markersift.options.base import declared
from markersift.options.running import RunOptions
from markersift.options.table import ExternalOptions, PredictOptions
from markersift.study.settings import study_options

PAGE = Path(__file__).with_name("commands.md")
COMMANDS = {
    "discover": [*study_options(), *declared([RunOptions])],
    "predict": declared([PredictOptions]),
    "validate": declared([ExternalOptions]),
}
GUIDES = {
    "The file": "formats.md",
    "The table": "tables.md",
    "The panel": "auto.md",
    "The search": "methods.md",
    "Expression data": "expression.md",
    "The validation": "validation.md",
    "The report": "report.md#labels",
    "The run": "large-studies.md",
}


def row(option):
    """Return one option's line of a table."""
    spellings = (f"{flag} {option.about.metavar}".strip() for flag in option.flags)
    typed = ", ".join(f"`{spelling}`" for spelling in spellings)
    meaning = re.sub(r"--[a-z-]+|\*", r"`\g<0>`", option.help)
    if methods := owners(option.name):
        meaning += f" For {', '.join(f'`{name}`' for name in methods)}."
    default = re.sub(r"--[a-z-]+", r"`\g<0>`", option.default_text)
    return f"| {typed} | {default} | {meaning} |"


def table(options):
    """Return a table of these options, under their topics."""
    lines = ["| Option | Default | Meaning |", "|---|---|---|"]
    for topic in dict.fromkeys(option.topic for option in options):
        heading = f"[{topic}]({GUIDES[topic]})" if topic in GUIDES else topic
        lines.append(f"| **{heading}** | | |")
        lines += [row(option) for option in options if option.topic == topic]
    return "\n".join(lines)


def filled(page):
    """Return the page with a current table between each pair of markers."""
    return re.sub(
        r"(<!-- options: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{table(COMMANDS[found[2]])}\n\n{found[3]}",
        page,
        flags=re.S,
    )


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
