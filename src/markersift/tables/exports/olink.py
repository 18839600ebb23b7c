"""Olink's NPX exports, with a row for each value (long) or for each sample (wide).

Olink advises keeping values below the limit of detection, which are measured like the others. No
assay is left out for how often it is below that limit, since that would look at all samples.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from markersift.core.arrays import Bools, Ints
from markersift.core.errors import counted, quoted
from markersift.core.findings import Finding
from markersift.tables.cells import Cells
from markersift.tables.choices import Export, StatedScale
from markersift.tables.exports import base, pivot
from markersift.tables.exports.base import Layout, LongReader, Rows, column_named, squeezed
from markersift.tables.exports.records import Coded, Records
from markersift.tables.exports.replicates import has_value
from markersift.tables.formats.request import ReadRequest
from markersift.tables.matrix import told_apart
from markersift.tables.table import Table

FORMAT = "Olink"
_SCALES: dict[str, StatedScale] = {
    **dict.fromkeys(("npx", "pcnormalizednpx", "ipcnormalizednpx", "extnpx", "ct"), "log"),
    **dict.fromkeys(("quantified", "quantifiedvalue"), "amount"),
    "count": "counts",
}
_SAMPLE_QC = ("qcwarning", "sampleqc")
_ASSAY_QC = ("assaywarning", "assayqc")
_LOD = ("lod", "lodnpx", "platelod", "maxlod")
_LOOKED_AT = {"olinkid", "assay", "panel", "assaytype", *_SAMPLE_QC, *_ASSAY_QC, *_LOD}
_METADATA = re.compile(
    r"|index|uniprot(id)?|missingfreq|panel(version|lotnr|dataarchiveversion)|normalization|wellid"
    r"|block|dataanalysisrefid|\w*version|in(tra|ter)cv|(inc|amp|count)warning|qcdeviation\w*|unit"
    r"|\w*lod\w*|[lu]loq|platelql|(sampleblock|block|assay)qc(warn|fail)"
)
_CONTROL_TYPE = re.compile(r"(.*control|calibrator).*|notused|empty")
_CONTROL_SAMPLE = re.compile(
    r"(CONTROL[ _]SAMPLE|SAMPLE[ _]CONTROL|CALIBRATOR|IPC(?![A-Z]|\d\d)"
    r"|(?i:(neg(ative)?|(inter.?)?plate)[ _-]?(control|ctrl))).*"
)
_CONTROL_ASSAY = re.compile(r"(?i)(inc|amp|ext|det)[a-z]*[ _](control|ctrl)\b.*")
# The rows of a wide export below its samples.
_FOOTER = re.compile(
    r"(plate|max)?lod|missingdatafreq|normalization|[lu]loq|lowestquantifiablelevel|assaywarning"
)


def _fits(names: list[str], request: ReadRequest) -> bool:
    keys = set(map(squeezed, names))
    if request.choices.long or not {"sampleid", "assay"} <= keys:
        return False
    return "npx" in keys or ("olinkid" in keys and not keys.isdisjoint(_SCALES))


def _ignores(name: str) -> bool:
    key = squeezed(name)
    return key not in _LOOKED_AT and bool(_METADATA.fullmatch(key))


def _coded(records: Records, *keys: str) -> Coded | None:
    column = column_named(records.table.names, *keys)
    return None if column is None else records.coded(column)


def _flagged(records: Records, keys: tuple[str, ...], *starts: str) -> Bools:
    """Return the rows whose flag, in the first of these columns, starts with one of some words."""
    flags = _coded(records, *keys)
    if flags is None:
        return np.zeros(len(records.positions), bool)
    return flags.where(lambda flag: flag.casefold().removeprefix("manual_").startswith(starts))


def _read_long(
    records: Records, request: ReadRequest, layout: str = "long", left_out: Sequence[str] = ()
) -> Table:
    """Read the rows of a long export, or those that a wide one was turned into."""
    table = records.table
    keys = list(map(squeezed, table.names))
    offered = [name for name, key in zip(table.names, keys, strict=True) if key in _SCALES]
    quantity = base.choose_quantity(table, request, FORMAT, offered, ["NPX"])
    scale = _SCALES[squeezed(quantity)]
    sample_column = keys.index("sampleid")
    sample = records.coded(sample_column)
    assay_name = records.coded(keys.index("assay"))
    panel = _coded(records, "panel")
    olink_id = _coded(records, "olinkid")
    assay = olink_id or _by_panel(assay_name, panel)
    values = _without_no_data(records.cells(table.names.index(quantity)))
    is_named = pivot.named_rows(records, sample, assay, values)
    if layout == "long" and table.unit == "line":
        _require_whole(records, sample, assay, panel, is_named)

    is_control = _control_samples(records, sample) & is_named
    is_control_assay = assay_name.where(_CONTROL_ASSAY.fullmatch)
    if assay_type := _coded(records, "assaytype"):
        is_control_assay |= assay_type.where(lambda kind: "ctrl" in kind.casefold())
    kept = is_named & ~is_control & ~is_control_assay
    failed = kept & _flagged(records, _SAMPLE_QC, "fail")
    if failed.any():
        values = values.emptied(failed[None])
    n_values = np.bincount(sample.codes, kept & has_value(values), len(sample.distinct))
    is_empty = kept & (n_values == 0)[sample.codes]
    kept &= ~is_empty

    own = {sample_column, *(k for k, key in enumerate(keys) if key in _LOOKED_AT or key in _SCALES)}
    others = [k for k, name in enumerate(table.names) if k not in own and not _ignores(name)]
    long = pivot.LongColumns(
        sample_column=sample_column,
        sample=sample,
        analyte=assay,
        label=assay_name,
        values=values,
        kept=kept,
        visit_column=pivot.find_visit_column(records, sample, assay, kept, others),
    )
    wide = pivot.pivot(records, long, request.choices)
    proteins = assay_name.at(wide.analyte_rows)
    panels = (panel or assay_name).at(wide.analyte_rows)
    names, aliases, findings = told_apart(
        proteins, olink_id.at(wide.analyte_rows) if olink_id else panels
    )
    described = pivot.describe(records, wide, others, panels, request.expected)
    ids = sample.at(wide.sample_rows)
    findings += _add_flags(records, wide, described, ids, names)
    result = base.by_sample(
        table,
        [table.names[sample_column], *described.names, *names],
        [records.cells(sample_column, wide.sample_rows), *described.cells, wide.cells],
        n_described=1 + len(described.names),
    )

    controls = _distinct(sample, is_control)
    empty = _distinct(sample, is_empty)
    findings += base.about_samples("control-samples", "Left out {} as Olink's controls.", controls)
    findings += base.about_samples(
        "quality-flags", "Left out {} that failed or had no value.", empty, "Measure them again."
    )
    sentences = [
        f"The data came as an Olink export ({layout} layout), with {counted(len(names), 'assay')} "
        f"as '{quantity}'" + (" on a log2 scale." if scale == "log" else "."),
        base.left_out_sentence(
            {
                "control sample": len(controls),
                "control assay": len(_distinct(assay, is_control_assay & is_named)),
                "failed sample": len(empty),
                "other failed value": int((failed & kept).sum()),
            }
        ),
        _limit_sentence(records, wide, values, quantity),
        *(["Values with a quality warning were kept."] if _has_warning(records, kept) else []),
        *wide.sentences,
    ]
    in_use = {"sampleid", "assay", *_SCALES, *_SAMPLE_QC, *(keys[k] for k in others)}
    unused = [name for name, key in zip(table.names, keys, strict=True) if key not in in_use]
    return base.as_export(
        replace(result, aliases=aliases, plates=tuple(described.plates)).with_findings(*findings),
        Export(format=FORMAT, quantity=quantity, visits=wide.visits, replicates=wide.rule),
        sentences,
        scale=scale,
        left_out=[*unused, *described.left_out, *left_out],
        offered=offered,
    )


def _by_panel(assay: Coded, panel: Coded | None) -> Coded:
    """Return the assays of a file that has no OlinkID: one name on two panels is two assays."""
    if panel is None:
        return assay
    pairs, codes = np.unique(pivot.crossed(assay.codes, panel.codes), return_inverse=True)
    return Coded(codes, assay.distinct.take(pairs // len(panel.distinct)))


def _distinct(coded: Coded, rows: Bools) -> list[str]:
    return coded.distinct.take(np.unique(coded.codes[rows])).to_pylist()


def _without_no_data(values: Cells) -> Cells:
    """Return the values with a gap for "No Data", which NPX Manager writes for a failed one."""
    words = np.flatnonzero(values.words[0])
    is_gap = np.zeros(values.words.shape, bool)
    is_gap[0, words] = [text.casefold() == "no data" for text in values.rows(words).text(0)]
    return values.emptied(is_gap) if is_gap.any() else values


def _control_samples(records: Records, sample: Coded) -> Bools:
    """Return the rows of controls: by Olink's sample type, or else by its names for them."""
    kind = _coded(records, "sampletype")
    # A study's own column of that name may have "case" and "control".
    if kind is not None and "sample" in map(squeezed, kind.levels):
        return kind.where(lambda text: _CONTROL_TYPE.fullmatch(squeezed(text)))
    return sample.where(_CONTROL_SAMPLE.fullmatch)


def _require_whole(
    records: Records, sample: Coded, assay: Coded, panel: Coded | None, is_named: Bools
) -> None:
    """Refuse a file that ends within a panel. Olink lists each of its assays for each sample.

    A file that was cut lacks only what would have come last. Rows that a user has filtered out
    leave gaps elsewhere too.
    """
    rows = np.flatnonzero(is_named)
    if panel is not None and len(rows):
        rows = rows[panel.codes[rows] == panel.codes[rows[-1]]]
    samples, n_samples = pivot.renumbered(sample.codes[rows])
    assays, n_assays = pivot.renumbered(assay.codes[rows])
    if not 0 < n_samples * n_assays <= 4 * len(rows):
        return
    listed = np.zeros((n_assays, n_samples), bool)
    listed[assays, samples] = True
    lacks_the_rest = not listed[assays[-1], -1] or not listed[-1, samples[-1]]
    if (
        lacks_the_rest
        and (listed[:-1] >= listed[1:]).all()
        and (listed.T[:-1] >= listed.T[1:]).all()
    ):
        raise records.table.error(
            f"ends on {records.location(rows[-1])}, in the middle of a panel that then lacks "
            f"{counted(int((~listed).sum()), 'row')}. It was cut short, so get it again. If those "
            "values are really missing, give them rows with an empty value."
        )


def _has_warning(records: Records, kept: Bools) -> bool:
    return any((_flagged(records, keys, "warn") & kept).any() for keys in (_SAMPLE_QC, _ASSAY_QC))


def _add_flags(
    records: Records,
    wide: pivot.Pivot,
    described: pivot.Described,
    ids: list[str],
    names: list[str],
) -> list[Finding]:
    """Describe each sample by its worst flag, and return the findings on samples and assays."""

    def with_flag(flagged: Bools, codes: Ints) -> Ints:
        return np.unique(codes[flagged & (codes >= 0)])

    findings = []
    column = column_named(records.table.names, *_SAMPLE_QC)
    if column is not None:
        name = records.table.names[column]
        warned = with_flag(_flagged(records, _SAMPLE_QC, "warn", "fail"), wide.sample)
        flags = np.where(np.isin(np.arange(len(ids)), warned), "Warning", "Pass")
        described.add(name, Cells.of_rows([flags.tolist()], 1, decimal=".", default=".")[0])
        findings += base.about_samples(
            "quality-flags",
            "Kept {} with a warning from Olink's quality control.",
            [ids[k] for k in warned],
            f"To leave them out, give --where '{name}=Pass'.",
        )
    if assays := [names[k] for k in with_flag(_flagged(records, _ASSAY_QC, "warn"), wide.analyte)]:
        message = f"Kept {counted(len(assays), 'assay')} with a warning: {quoted(assays)}."
        remedy = "To leave them out, name them in --drop."
        findings.append(Finding(code="quality-flags", message=message, remedy=remedy))
    return findings


def _limit_sentence(records: Records, wide: pivot.Pivot, values: Cells, quantity: str) -> str:
    """Return what the methods say of values below the limit of detection, if the file has one."""
    column = column_named(records.table.names, *_LOD)
    has_both = len({"npx", "quantifiedvalue"} & set(map(squeezed, records.table.names))) == 2
    if column is None or has_both or squeezed(quantity) not in ("npx", "quantifiedvalue"):
        return ""
    limit = records.coded(column)
    limits = Cells.of_texts(limit.distinct, records.table.decimal).numbers[0]
    rows = wide.sources[wide.sources >= 0]
    n_below = int((values.numbers[0, rows] < limits[limit.codes[rows]]).sum())
    if not n_below:
        return ""
    return f"Values below the limit of detection ({n_below:,}) were kept as measured."


def _wide_header_row(rows: Rows) -> int | None:
    """Return the row of panels, which those of the assays and of their IDs follow."""
    return next((row for row in range(len(rows)) if _label_column(rows[row:]) is not None), None)


def _label_column(rows: Rows) -> int | None:
    """Return the column that names the rows of a wide export, if the first is that of panels."""
    if not base.mentions(rows[0], "panel"):
        return None
    for column, name in enumerate(rows[0]):
        if name.strip().casefold() == "panel":
            below = {squeezed(cells[column]) for cells in rows[1:5] if column < len(cells)}
            if {"assay", "olinkid"} <= below:
                return column
    return None


def _read_wide(table: Table, request: ReadRequest) -> Table:
    """Turn a wide export into the rows of a long one, and read those."""
    first_rows = map(table.row_text, range(min(4, len(table.positions))))
    first = _label_column([table.names, *first_rows]) or 0
    table = table.select_columns([first, *(k for k in range(len(table.names)) if k != first)])
    labels = list(map(squeezed, table.text(0)))
    n_above = 1 + max(k for k, label in enumerate(labels[:5]) if label in ("olinkid", "unit"))
    end = next(
        (k for k in range(n_above, len(labels)) if _FOOTER.fullmatch(labels[k])), len(labels)
    )
    by_row = table.cells.transposed()
    titles = list(map(squeezed, by_row.text(labels.index("assay"))))
    is_assay = [text.upper().startswith("OID") for text in by_row.text(labels.index("olinkid"))]
    assays = np.array(is_assay).nonzero()[0]
    if not len(assays) or end == n_above:
        raise table.error("is an Olink export without values. If it was cut short, get it again.")
    rows = np.repeat(np.arange(n_above, end), len(assays))
    columns = np.tile(assays, end - n_above)

    def of_row(row: int) -> Cells:
        return table.cells.at(columns, np.full(len(rows), row))

    def of_column(column: int | Ints) -> Cells:
        return table.cells.at(np.broadcast_to(column, len(rows)), rows)

    panels, _ = Cells.of_rows([table.names], 1, decimal=".", default=".")
    heading = " ".join(cell for cells in table.preamble for cell in cells[first : first + 1])
    heading = heading.casefold()
    quantity = "Ct" if re.search(r"\bct data", heading) else "NPX"
    if "quantified" in heading or "unit" in labels[:n_above]:
        quantity = "Quantified_value"
    long = {
        "SampleID": of_column(0),
        "OlinkID": of_row(labels.index("olinkid")),
        "Assay": of_row(labels.index("assay")),
        "Panel": panels.rows(columns),
        quantity: of_column(columns),
    }
    for name, key in (("PlateID", "plateid"), ("QC_Warning", "qcwarning")):
        own = [k for k, title in enumerate(titles) if title == key]
        of_panel = {table.names[k]: k for k in own}
        if own:
            long[name] = of_column(
                np.array([of_panel.get(one, own[0]) for one in table.names])[columns]
            )
    for label in ("lod", "maxlod"):
        if label in labels[end:]:
            long["LOD"] = of_row(labels.index(label, end))
    # A user may have added columns, such as the outcome.
    left_out = table.text(0)[end:]
    for k, name in enumerate(by_row.text(labels.index("assay"))):
        is_added = k and not is_assay[k] and not table.names[k]
        if is_added and name not in long:
            long[name] = of_column(k)
        elif k and not is_assay[k] and titles[k] not in ("plateid", "qcwarning"):
            left_out.append(name)

    cells = Cells.side_by_side(list(long.values()))
    melted = replace(table, names=list(long), cells=cells, positions=table.positions[rows])
    if end == len(labels) and table.preamble and quantity != "Ct":
        message = (
            f"The export ends on {table.row_location(end - 1)}, without the limits of detection "
            "that Olink lists below the samples."
        )
        melted = melted.with_findings(Finding(code="cut-short", message=message))
    return _read_long(Records(melted), request, "wide", left_out)


LAYOUT = Layout(
    header_row=_wide_header_row,
    read=_read_wide,
    long=LongReader(fits=_fits, read=_read_long, ignores=_ignores),
)
