"""SomaScan's ADAT files, and the tables that SomaLogic's R and Python packages save from them.

A reagent is named ``seq.10000.28`` in every layout, as SomaLogic's R package names it.
"""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.tables.choices import ALL_VISITS, Export
from markersift.tables.exports import base, replicates
from markersift.tables.exports.base import Layout, Rows, column_named, squeezed
from markersift.tables.exports.pivot import is_plate_name
from markersift.tables.formats.request import ReadRequest
from markersift.tables.formats.tabbed import read_block, split_line
from markersift.tables.formats.text import Text
from markersift.tables.matrix import told_apart
from markersift.tables.table import Table

FORMAT = "SomaScan"
_SEQ_ID = re.compile(r"(?i)(?:seq[._-]?|x)?(\d{4,5})[._-](\d{1,3})(?:_\d+)?")
_SCALE_OR_CHECK = re.compile(r"hybcontrolnormscale|normscale\w*|anmlfractionused\w*|rowcheck")
_METADATA = re.compile(
    r"|hybcontrolnormscale|normscale\w*|anmlfractionused\w*|mednorm\w*|plateposition|slideid"
    r"|subarray|percentdilution|(assay|aliquoting)notes|cli"
)
# SomaLogic's other columns about samples.
_FIELD = re.compile(
    r"plate(id|rundate)|scannerid|sample(id|type|matrix|name|notes|description|group)|barcode\w*"
    r"|timepoint|extidentifier|ssfextid|siteid|tubeuniqueid|subjectid|rowcheck"
)
_CONTROL_TYPE = re.compile(r"(?i)calibrator|buffer|blank|qc")
_ID_NAMES = ("sampleid", "extidentifier", "samplename", "barcode")


def _is_header(names: list[str]) -> bool:
    """Tell whether a row names reagents beside SomaLogic's own columns about samples."""
    keys = {squeezed(name) for name in names[:100] if not _SEQ_ID.fullmatch(name.strip())}
    if {"sampleid", "hybcontrolnormscale"} <= keys:  # whatever the reagents are called
        return True
    is_of_somalogic = {"sampletype", "plateid"} <= keys or any(map(_SCALE_OR_CHECK.fullmatch, keys))
    return is_of_somalogic and any(_SEQ_ID.fullmatch(name.strip()) for name in names)


def _header_row(rows: Rows) -> int | None:
    """Return the first row of an ADAT that was saved as a workbook, or else a table's header."""
    adat = base.first_row_that(lambda cells: cells[:1] == ["^HEADER"])(rows[:5])
    return base.first_row_that(_is_header)(rows) if adat is None else adat


def _read_cells(table: Table, request: ReadRequest) -> Table | None:
    """Read a table of samples, or the cells of an ADAT that was saved as a workbook."""
    if table.names[0] != "^HEADER":
        return _read(table, request)
    lines = ["^HEADER\n"] + ["\n"] * (int(table.positions[-1]) - 1)
    for row, position in enumerate(table.positions):
        lines[position - 1] = "\t".join(table.row_text(row)) + "\n"
    return _read_adat(Text(Path(table.source), lines, table.sha256, ()), request)


def _read_adat(text: Text, request: ReadRequest) -> Table | None:
    """Read an ADAT file. In its table, rows that describe the reagents stand above the header."""
    if not any(line.lstrip('"').startswith("^HEADER") for line in text.lines[:5]):
        return None
    text = _with_tabs(text)
    tags = [line.partition("\t")[0].strip().strip('"') for line in text.lines]
    begin = tags.index("^TABLE_BEGIN") if "^TABLE_BEGIN" in tags else len(tags)
    header = next((k for k in range(begin + 1, len(tags)) if tags[k]), None)
    if header is None or not any(line.strip() for line in text.lines[header + 1 :]):
        raise text.error(
            f"is an ADAT file that ends on line {len(tags):,}, before its samples. If it was cut "
            "short, get it again."
        )
    about = [split_line(line) for line in text.lines[begin + 1 : header] if line.strip()]
    n_fields = next((k for k, cell in enumerate(about[0]) if cell), 0) if about else 0
    of_reagents = {cells[n_fields]: cells for cells in about if len(cells) > n_fields}
    if "SeqId" not in of_reagents:
        raise text.error("is an ADAT file without a row 'SeqId' in its table. Get it again.")
    for seq_id in of_reagents["SeqId"][n_fields + 1 :]:
        if re.search(r"\d\d", seq_id) and not _SEQ_ID.fullmatch(seq_id.strip()):
            raise text.error(
                f"has the SeqId '{seq_id}', which a spreadsheet may have turned into a date. Give "
                "the ADAT file as it was delivered."
            )
    fields = split_line(text.lines[header])[:n_fields]
    names = [*fields, "", *of_reagents["SeqId"][n_fields + 1 :]]
    lines = [*text.lines[:header], "\t".join(names), *text.lines[header + 1 :]]
    table = read_block(replace(text, lines=lines), header, len(lines), request.decimal)

    # SomaLogic's own analyses keep the reagents to human proteins.
    others = {
        column
        for field, usual in (("Type", "protein"), ("Organism", "human"))
        for column, cell in enumerate(of_reagents.get(field, []))
        if column > n_fields and cell.strip() and not cell.strip().casefold().startswith(usual)
    }
    return _read(table, request, others, "an ADAT file")


def _with_tabs(text: Text) -> Text:
    """Return the text with tabs, if a spreadsheet has saved it with commas or semicolons."""
    marks = (re.match(r'"?!Name"?([,;\t])', line) for line in text.lines)
    separator = next((match[1] for match in marks if match), "\t")
    if separator == "\t":
        return text
    rows = csv.reader(text.lines, delimiter=separator)
    return replace(text, lines=["\t".join(cells) + "\n" for cells in rows])


def _read(
    table: Table, request: ReadRequest, others: set[int] | None = None, form: str = "a table"
) -> Table | None:
    """Read a table with a row for each sample. ``others`` are reagents to no human protein."""
    matches = {k: match for k, name in enumerate(table.names) if (match := _SEQ_ID.fullmatch(name))}
    names = list(table.names)
    for column, match in matches.items():
        names[column] = f"seq.{match[1]}.{match[2]}"
    is_needed = base.is_needed(names, request) | base.is_needed(table.names, request)
    reagents = [column for column in matches if column not in (others or ()) or is_needed[column]]
    if not matches and others is None:
        reagents = _named_otherwise(table)
        names, _, findings = told_apart(names)  # several reagents may have one target
        table = table.with_findings(*findings)
    id_column = column_named(names, *_ID_NAMES)
    if id_column is None or not reagents:
        if others is None:
            return None
        raise table.error("is an ADAT file without a 'SampleId' or without reagents. Get it again.")
    aliases = {f"{match[1]}-{match[2]}": names[k] for k, match in matches.items()}
    aliases |= {table.names[k]: names[k] for k in matches}

    kind = column_named(names, "sampletype")
    is_control = np.zeros(len(table.positions), bool)
    if kind is not None:
        is_control[:] = [bool(_CONTROL_TYPE.fullmatch(cell)) for cell in table.text(kind)]
    if is_control.all():
        raise table.error(
            "has only calibrators, buffers and QC samples. Export it with the study's."
        )
    controls = np.array(table.text(id_column), object)[is_control].tolist()
    table = replace(table, names=names).take(~is_control)

    taken = {id_column, *matches, *reagents}
    fields = [k for k in range(len(names)) if k not in taken]
    metadata = [k for k in fields if _METADATA.fullmatch(squeezed(names[k])) and not is_needed[k]]
    described = [k for k in fields if k not in metadata and (is_needed[k] or any(table.text(k)))]
    table = replace(
        table.select_columns([id_column, *described, *reagents]),
        n_descriptions=1 + len(described),
        assay=bool(matches),
        sheet_decimal=table.decimal,
        aliases=aliases,
        plates=tuple(names[k] for k in described if is_plate_name(names[k])),
    )
    table, export, repeats = _one_row_a_sample(table, request)
    flagged = _flagged_samples(table)
    content = f"{counted(len(reagents), 'reagent')} in relative fluorescence units"
    if not matches:
        content = "its reagents under other names than their SeqIds"
    sentences = [
        f"The data came from SomaScan as {form}, with {content}, normalised as delivered.",
        base.left_out_sentence(
            {
                "calibrator, buffer or QC sample": len(controls),
                "control or non-human reagent": len(matches.keys() - reagents),
            }
        ),
        *(["Samples that were flagged in normalisation were kept."] if flagged else []),
        *repeats,
    ]
    message = "Left out {} as calibrators, buffers or QC."
    table = table.with_findings(*base.about_samples("control-samples", message, controls), *flagged)
    return base.as_export(
        table,
        export,
        sentences,
        scale=base.amounts_unless_logged(table) if matches else None,
        left_out=[names[k] for k in metadata],
    )


def _named_otherwise(table: Table) -> list[int]:
    """Return the columns that are not SomaLogic's, in a table that names reagents by their targets.

    Nothing tells those from the study's own columns, so all are read as in a plain table.
    """
    keys = map(squeezed, table.names)
    return [
        k for k, key in enumerate(keys) if not (_METADATA.fullmatch(key) or _FIELD.fullmatch(key))
    ]


def _flagged_samples(table: Table) -> list[Finding]:
    column = column_named(table.names[: table.n_descriptions], "rowcheck")
    if column is None:
        return []
    pairs = zip(table.text(0), table.text(column), strict=True)
    return base.about_samples(
        "quality-flags",
        "Kept {} whose scale factors are outside SomaLogic's range.",
        [id for id, flag in pairs if flag.upper() == "FLAG"],
        f"To leave them out, give --where '{table.names[column]}=PASS'.",
    )


def _one_row_a_sample(table: Table, request: ReadRequest) -> tuple[Table, Export, list[str]]:
    """Return the table with the rows of one ID as one, the record of that, and its sentences."""
    ids = table.text(0)
    sample, distinct = pd.factorize(np.array([id or row for row, id in enumerate(ids)], object))
    if len(distinct) == len(ids):
        return table, Export(format=FORMAT), []
    if replicates.chosen_visits(table, request.choices, [], table.names[0]):
        visits = (ALL_VISITS,)
        return table, Export(format=FORMAT, visits=visits), [replicates.visits_sentence(visits)]
    rule = request.choices.replicate_rule
    values = table.cells.columns(slice(table.n_descriptions, None))
    shape = (len(values.numbers), len(distinct))
    slots = (np.arange(shape[0])[:, None] * shape[1] + sample).ravel()
    gathered = replicates.gather(values.reshaped((1, -1)), slots, shape[0] * shape[1], rule)
    if gathered.unsettled:
        first, second = (cell % len(ids) for cell in gathered.unsettled)
        raise table.error(
            f"'{ids[first]}' is on {table.row_location(first)} and on "
            f"{table.row_location(second)}. {replicates.replicates_remedy(rule)}, or keep both as "
            f"rows of one patient with --visit {ALL_VISITS}."
        )
    row_of = {code: row for row, code in enumerate(sample.tolist())}
    rows = np.array(list(row_of.values()))
    table = table.take(rows if rule == "last" else np.unique(sample, return_index=True)[1])
    parts = [table.cells.columns(slice(table.n_descriptions)), gathered.cells.reshaped(shape)]
    table = base.by_sample(table, table.names, parts, table.n_descriptions)
    sentence = replicates.replicates_sentence(rule, gathered.n_repeated)
    return table, Export(format=FORMAT, replicates=rule), [sentence]


LAYOUT = Layout(header_row=_header_row, read=_read_cells, read_text=_read_adat)
