"""The manuscript as a Word document."""

import io
from collections.abc import Mapping, Sequence
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Length, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from markersift.core.exhibits import Chart, Table
from markersift.report.manuscript.checklist import FOR_THE_AUTHORS
from markersift.report.manuscript.outline import Item, Text
from markersift.report.render.cells import page_grid
from markersift.report.render.legible import legible

_PAGE = (Mm(210), Mm(297))  # A4
_MARGIN = Mm(22)
_TEXT_WIDTH = _PAGE[0] - 2 * _MARGIN
_TALLEST_FIGURE = Mm(205)
_FONT = "Arial"
_LETTER_WIDTH = Mm(1.75)  # in a table
_CELL_PADDING = Mm(4.5)
_MOST_ROWS_KEPT_TOGETHER = 45  # so many rows of one line fit on a page
# The Word style of each kind of paragraph.
_STYLES = {
    "title": "Title",
    "heading": "Heading 1",
    "page": "Heading 1",
    "subheading": "Heading 2",
    "body": "Body Text",
    "note": "Note for the Authors",
    "equation": "Equation",
    "reference": "Reference",
    "caption": "Caption",
    "legend": "Legend",
    "cell": "Table Text",
}


def manuscript_docx(items: Sequence[Item], pictures: Mapping[str, bytes]) -> bytes:
    """Return the document's file. ``pictures`` has each chart as PNG, by its name."""
    writer = _Writer()
    for item in items:
        if isinstance(item, Text):
            writer.text(item)
        elif isinstance(item.exhibit, Table):
            writer.table(item.number, item.exhibit)
        else:
            writer.figure(item.number, item.exhibit, pictures[item.exhibit.name])
    return writer.content()


class _Writer:
    """A document that grows at its end."""

    def __init__(self) -> None:
        self._document = docx.Document()
        properties = self._document.core_properties
        properties.author = ""
        properties.comments = ""
        section = self._document.sections[0]
        section.page_width, section.page_height = _PAGE
        section.left_margin = section.right_margin = _MARGIN
        section.top_margin = section.bottom_margin = _MARGIN
        footer = section.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
        self._define_styles()
        styles = self._document.styles
        self._style_ids = {kind: styles[name].style_id for kind, name in _STYLES.items()}

    def _define_styles(self) -> None:
        styles = self._document.styles
        styles["Normal"].font.name = _FONT
        styles["Normal"].paragraph_format.widow_control = True
        styles["Normal"].font.size = Pt(10.5)
        for kind, size, after in (
            ("note", 10, 6),
            ("equation", 10, 0),
            ("reference", 10, 3),
            ("legend", 9, 18),
            ("cell", 8.5, 1),
        ):
            style = styles.add_style(_STYLES[kind], WD_STYLE_TYPE.PARAGRAPH)
            style.base_style = styles["Normal"]
            style.font.size = Pt(size)
            style.paragraph_format.space_after = Pt(after)
            style.paragraph_format.line_spacing = 1
        styles[_STYLES["equation"]].paragraph_format.left_indent = Mm(10)
        styles[_STYLES["legend"]].paragraph_format.space_before = Pt(4)
        styles[_STYLES["body"]].paragraph_format.space_before = Pt(4)
        for kind, size in (("title", 20), ("heading", 14), ("subheading", 11.5), ("caption", 10)):
            font = styles[_STYLES[kind]].font
            font.color.rgb = RGBColor(0, 0, 0)
            font.size = Pt(size)
            # The theme's font for headings would overrule the one that they inherit.
            properties = styles[_STYLES[kind]].element.get_or_add_rPr()
            properties.remove_all("w:rFonts")

    def _fill(self, paragraph: Paragraph, kind: str, text: str) -> Paragraph:
        """Give a paragraph its style and its text, and highlight what is for the authors."""
        paragraph._p.style = self._style_ids[kind]  # python-docx would search all styles each time
        known, mark, to_add = legible(text).partition(FOR_THE_AUTHORS.removesuffix(":"))
        if known:
            paragraph.add_run(known)
        if mark:
            paragraph.add_run(mark + to_add).font.highlight_color = WD_COLOR_INDEX.YELLOW
        return paragraph

    def _add(self, kind: str, text: str) -> Paragraph:
        return self._fill(self._document.add_paragraph(), kind, text)

    def text(self, item: Text) -> None:
        """Add a paragraph."""
        text = f"{FOR_THE_AUTHORS} {item.text}" if item.style == "note" else item.text
        paragraph = self._add(item.style, text)
        if item.style == "page":
            paragraph.paragraph_format.page_break_before = True

    def table(self, number: str, table: Table) -> None:
        """Add a table between its title and its footnote."""
        self._add("caption", f"{number}. {table.title}").paragraph_format.keep_with_next = True
        table = _without_constant_column(table)
        grid = page_grid(table, all_rows=True)
        texts = [grid.columns]
        texts += [[f"{cell.text} {cell.interval}".strip() for cell in row] for row in grid.rows]
        added = self._document.add_table(len(texts), len(grid.columns), "Table Grid")
        added.autofit = False
        widths = _column_widths(texts, grid.numeric)
        for column, width in zip(added.columns, widths, strict=True):
            column.width = width
        stays_whole = len(texts) <= _MOST_ROWS_KEPT_TOGETHER
        for k, (row, own) in enumerate(zip(added.rows, texts, strict=True)):
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            for cell, text, width, numeric in zip(
                row.cells, own, widths, grid.numeric, strict=True
            ):
                cell.width = width
                paragraph = self._fill(cell.paragraphs[0], "cell", text)
                if numeric:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if stays_whole:
                    paragraph.paragraph_format.keep_with_next = True
                for run in paragraph.runs if k == 0 else ():
                    run.bold = True
        added.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # on every page
        self._add("legend", table.caption)

    def figure(self, number: str, chart: Chart, picture: bytes) -> None:
        """Add a figure above its legend."""
        paragraph = self._add("body", "")
        paragraph.paragraph_format.keep_with_next = True
        shape = paragraph.add_run().add_picture(io.BytesIO(picture))
        scale = min(1, _TEXT_WIDTH / shape.width, _TALLEST_FIGURE / shape.height)
        shape.width = Length(int(scale * shape.width))
        shape.height = Length(int(scale * shape.height))
        shape._inline.docPr.set("descr", legible(chart.title))
        legend = self._add("legend", f"{number}. {chart.title}.")
        legend.runs[0].bold = True
        legend.add_run(f" {legible(chart.caption)}")

    def content(self) -> bytes:
        """Return the file. Its parts have no dates, so the same results give the same bytes."""
        dated = io.BytesIO()
        self._document.save(dated)
        undated = io.BytesIO()
        with ZipFile(dated) as source, ZipFile(undated, "w") as target:
            for name in source.namelist():
                compression = ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED
                target.writestr(ZipInfo(name), source.read(name), compression)
        return undated.getvalue()


def _without_constant_column(table: Table) -> Table:
    """Return a table whose first column, if it says the same in every row, is in its footnote."""
    first = {row[0] for row in table.rows}
    if len(table.rows) < 2 or len(first) > 1 or 0 in table.intervals:
        return table
    update = {
        "caption": f"{first.pop()}. {table.caption}",
        "columns": table.columns[1:],
        "rows": [row[1:] for row in table.rows],
        "intervals": [column - 1 for column in table.intervals],
    }
    return table.model_copy(update=update)


def _column_widths(texts: list[list[str]], numeric: list[bool]) -> list[Length]:
    """Give each column room for its longest word or figure, and the rest by what its cells lack."""
    least = []
    lacking = []
    for is_numeric, heading, *cells in zip(numeric, *texts, strict=True):
        words = heading.split() + (cells if is_numeric else " ".join(cells).split())
        longest_word = min(max(map(len, words), default=1), 20)
        least.append(_CELL_PADDING + _LETTER_WIDTH * longest_word)
        lacking.append(1 + max(0, min(max(map(len, cells), default=0), 300) - longest_word))
    if sum(least) > _TEXT_WIDTH and any(numeric):  # intervals must wrap, or else words would
        return _column_widths(texts, [False] * len(numeric))
    spare = max(_TEXT_WIDTH - sum(least), 0)
    widths = [own + spare * more / sum(lacking) for own, more in zip(least, lacking, strict=True)]
    return [Length(int(width * _TEXT_WIDTH / sum(widths))) for width in widths]
