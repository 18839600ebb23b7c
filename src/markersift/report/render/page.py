"""The report: one offline page, with a manuscript and each table and figure as files beside it."""

import gc
import hashlib
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property
from importlib import resources
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from markersift.core.exhibits import Chart, Table
from markersift.core.output import csv_bytes
from markersift.execution.base import Executor
from markersift.execution.threads import SERIAL
from markersift.report.header import header_of
from markersift.report.kinds import terms_of
from markersift.report.manuscript.outline import outline
from markersift.report.manuscript.statements import study_methods, validation_methods
from markersift.report.parts import Part
from markersift.report.render import cells
from markersift.report.render.figures import images
from markersift.report.render.legible import legible
from markersift.report.sections.study import study_sections
from markersift.report.sections.validation import validation_sections
from markersift.results.external import ValidationResults
from markersift.results.study import Results

_PACKAGE = "markersift.report.render"  # which holds templates/
_SCRIPTS = ("predictors.js", "steps.js", "reading.js", "calculator.js", "slider.js", "page.js")


def _svg_and_png(chart: Chart) -> dict[str, bytes]:
    files = images(chart, ("svg", "png"))
    gc.collect(0)  # a figure refers to itself, and holds 10 MB of pixels that the next can reuse
    return files


class Report:
    """The report of a study or a validation: its sections, and its charts and tables by name."""

    def __init__(self, results: Results | ValidationResults) -> None:
        self._results = results
        if isinstance(results, Results):
            self._methods = study_methods(results)
            self.sections = study_sections(results, self._methods)
        else:
            self._methods = validation_methods(results)
            self.sections = validation_sections(results, self._methods)
        parts = [part for section in self.sections for part in section.parts]
        self.outline = outline(results, self._methods, parts)
        self.charts = {part.name: part for part in parts if isinstance(part, Chart)}
        self.tables = {part.name: part for part in parts if isinstance(part, Table)}

    @cached_property
    def html(self) -> str:
        """The page, with its figures, styles and scripts embedded."""
        svgs = {name: images(chart, ["svg"])["svg"] for name, chart in self.charts.items()}
        return self._render(svgs)

    def files(self, executor: Executor = SERIAL) -> dict[str, bytes]:
        """Return the page, the manuscript, ``methods.txt``, the tables and the figures, by path.

        Matplotlib is not safe in threads, so ``executor`` is serial or a pool of processes.
        """
        from markersift.report.render.document import manuscript_docx  # a notebook needs none

        drawn = executor.map(_svg_and_png, (), list(self.charts.values()))
        figures = dict(zip(self.charts, drawn, strict=True))
        svgs = {name: by_format["svg"] for name, by_format in figures.items()}
        pngs = {name: by_format["png"] for name, by_format in figures.items()}
        methods = map(legible, self._methods.with_references().split("\n"))
        files = {
            "report.html": self._render(svgs).encode(),
            "manuscript.docx": manuscript_docx(self.outline, pngs),
            "methods.txt": "\n".join(methods).encode(),
        }
        for name, by_format in figures.items():
            for extension, image in by_format.items():
                files[f"figures/{name}.{extension}"] = image
        for name, table in self.tables.items():
            files[f"tables/{name}.csv"] = csv_bytes(cells.csv_header(table), table.rows)
        return files

    def _render(self, svgs: dict[str, bytes]) -> str:
        """Return the page, given each chart's image by its name."""
        environment = Environment(
            loader=PackageLoader(_PACKAGE),
            autoescape=True,
            finalize=_shown,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        folder = resources.files(_PACKAGE) / "templates"
        script = "".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
        return environment.get_template("report.html").render(
            results=self._results,
            header=header_of(self._results),
            sections=self.sections,
            glossary=terms_of(self._results).glossary_template,
            pictures={name: b64encode(svg).decode() for name, svg in svgs.items()},
            script=Markup(script),
            script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            page_grid=cells.page_grid,
            runs_by_width=_runs_by_width,
        )


def _shown(value: object) -> object:
    """Return a value as the page shows it. Markup is the templates' own, and stays as it is."""
    return legible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _runs_by_width(parts: list[Part]) -> Iterator[tuple[bool, list[Part]]]:
    """Yield runs of parts, and whether they are narrow charts, which stand side by side."""
    for narrow, run in groupby(parts, lambda part: isinstance(part, Chart) and part.narrow):
        yield narrow, list(run)
