"""The report: one offline page, with each of its tables and figures as a file beside it."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property, partial
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from markersift.core.exhibits import Chart, Table
from markersift.core.output import csv_bytes
from markersift.execution.base import Executor
from markersift.execution.threads import SERIAL
from markersift.report import cells, words
from markersift.report.external import validation_sections
from markersift.report.figures import images
from markersift.report.manuscript import methods_text
from markersift.report.parts import Part, Section
from markersift.report.patients import flow_table
from markersift.report.sections import study_sections
from markersift.study.external.run import ValidationResults
from markersift.study.results import Results

_SCRIPTS = ("predictors.js", "calculator.js", "slider.js", "page.js")


def _rows_of(parts: list[Part]) -> Iterator[tuple[bool, list[Part]]]:
    """Narrow charts that follow each other stand side by side."""
    for narrow, run in groupby(parts, lambda part: isinstance(part, Chart) and part.narrow):
        yield narrow, list(run)


_paint = partial(images, formats=("svg", "png"))


class Report:
    def __init__(self, results: Results | ValidationResults) -> None:
        self._results = results
        self.sections: list[Section] = (
            study_sections(results)
            if isinstance(results, Results)
            else validation_sections(results)
        )
        parts = [part for section in self.sections for part in section.parts]
        self.charts = {part.name: part for part in parts if isinstance(part, Chart)}
        tables = [flow_table(results), *(part for part in parts if isinstance(part, Table))]
        self.tables = {table.name: table for table in tables}

    @cached_property
    def html(self) -> str:
        return self._page(
            {name: images(chart, ["svg"])["svg"] for name, chart in self.charts.items()}
        )

    def files(self, executor: Executor = SERIAL) -> dict[str, bytes]:
        """``report.html``, ``methods.txt``, ``tables/`` and ``figures/``, by their paths."""
        # Matplotlib is not safe in threads, so the executor is serial or a pool of processes.
        made = executor.map(_paint, (), list(self.charts.values()))
        drawn = dict(zip(self.charts, made, strict=True))
        said, works = methods_text(self._results)
        numbered = (f"[{k}] {work}" for k, work in enumerate(works, start=1))
        return {
            "report.html": self._page({name: own["svg"] for name, own in drawn.items()}).encode(),
            "methods.txt": "\n".join([" ".join(said.values()), "", *numbered, ""]).encode(),
            **{
                f"figures/{name}.{kind}": one
                for name, own in drawn.items()
                for kind, one in own.items()
            },
            **{
                f"tables/{name}.csv": csv_bytes(cells.csv_header(table), table.rows)
                for name, table in self.tables.items()
            },
        }

    def _page(self, pictures: dict[str, bytes]) -> str:
        environment = Environment(
            loader=PackageLoader("markersift.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        folder = files("markersift.report") / "templates"
        script = "".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
        return environment.get_template("report.html").render(
            results=self._results,
            sections=self.sections,
            pictures={name: b64encode(svg).decode() for name, svg in pictures.items()},
            script=Markup(script),
            script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            words=words,
            on_page=cells.on_page,
            rows_of=_rows_of,
        )
