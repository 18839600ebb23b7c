"""The report: one offline page, with each of its tables and figures as a file beside it."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from markersift.exhibits import Cell, Chart
from markersift.output import csv_bytes
from markersift.report import words
from markersift.report.figures import images
from markersift.report.sections import sections
from markersift.study.results import Results


def _cell(value: Cell, decimals: int) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if abs(value) >= 1e6 or (decimals > 2 and 0 < abs(value) < 10**-decimals):
        return f"{value:.1e}"
    return f"{value:,.{min(decimals, 1) if abs(value) >= 10 else decimals}f}"


def report_files(results: Results) -> dict[str, bytes]:
    """``report.html``, ``tables/`` and ``figures/``, by their paths."""
    parts, pictures = sections(results), {}
    files: dict[str, bytes] = {}
    for exhibit in (exhibit for part in parts for exhibit in part.exhibits):
        if isinstance(exhibit, Chart):
            drawn = images(exhibit, "svg", "png")
            files |= {f"figures/{exhibit.name}.{kind}": image for kind, image in drawn.items()}
            pictures[exhibit.name] = b64encode(drawn["svg"]).decode()
        else:
            files[f"tables/{exhibit.name}.csv"] = csv_bytes(exhibit.columns, exhibit.rows)
    environment = Environment(
        loader=PackageLoader("markersift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    page = environment.get_template("report.html").render(
        results=results, sections=parts, pictures=pictures, words=words
    )
    return files | {"report.html": page.encode()}
