"""Small files in the layouts of laboratories' exports, all made from one plain table."""

import numpy as np
import pandas as pd

from markersift.options.table import ReadOptions
from markersift.tables.read import read_table

PROTEINS = ["IL6", "TNF", "CXCL9", "OSM"]


def plain(seed=0, n=30, names=PROTEINS):
    """Values by sample, of which the first is raised in the cases of ``sheet``."""
    values = np.random.default_rng(seed).normal(6, 1, (n, len(names)))
    values[1::2, 0] += 2.5
    ids = pd.Index([f"S{k:02d}" for k in range(1, n + 1)], name="SampleID")
    return pd.DataFrame(values.round(2), ids, names)


def sheet(wide):
    groups = np.resize(["control", "case"], len(wide))
    return pd.DataFrame({"SampleID": wide.index, "group": groups})


def read(source, expected=(), **options):
    return read_table(source, expected, ReadOptions.checked(options))


def cells_of(table):
    """A table's text, with its first column as the index."""
    columns = {name: table.text(column) for column, name in enumerate(table.names)}
    return pd.DataFrame(columns).set_index(table.names[0])


def assert_measurements(table, wide):
    """Assert that the columns after the descriptions are exactly those of a plain table."""
    first = table.n_descriptions or 1
    assert table.names[first:] == list(wide.columns)
    assert table.text(0) == list(wide.index)
    np.testing.assert_allclose(table.cells.numbers[first:].T, wide.to_numpy(float))


def messages(table, code):
    return " ".join(one.message for one in table.findings if one.code == code)


def ids_of(table, code):
    return [id for one in table.findings if one.code == code for id in one.ids]


def written(folder, frame, name="export.csv", **options):
    """Save a frame without its index, in the format of the name's ending."""
    path = folder / name
    if path.suffix == ".xlsx":
        frame.to_excel(path, index=False, **options)
    elif path.suffix == ".parquet":
        frame.to_parquet(path, index=False)
    else:
        separator = "," if ".csv" in name else "\t"
        frame.to_csv(path, index=False, **{"sep": separator, **options})
    return path


def melted(wide, analyte="analyte", value="value"):
    return wide.reset_index().melt("SampleID", var_name=analyte, value_name=value)


def olink_long(wide, plates="plate1", panel="Inflammation", first_id=100):
    long = melted(wide, "Assay", "NPX")
    number = long["Assay"].map({name: k for k, name in enumerate(wide)})
    return long.assign(
        Index=np.resize(np.arange(len(wide)), len(long)),
        OlinkID=[f"OID{first_id + k:05d}" for k in number],
        UniProt=[f"P{k:05d}" for k in number],
        MissingFreq=number / 100,
        Panel=panel,
        PlateID=np.resize(plates, len(long)),
        QC_Warning="Pass",
        LOD=1 + number / 10,
    )


def olink_wide(wide, plates="plate1", kind="NPX data"):
    """The rows of a wide export, from its title to its footer, to be saved without a header."""
    n = wide.shape[1]
    plates = np.resize(plates, len(wide))
    rows = [
        ["project", "NPX Signature 1.0"],
        [kind],
        ["Panel", *["Olink Target 96 Inflammation"] * (n + 3)],
        ["Assay", *wide.columns, "Plate ID", "QC Warning", "QC Deviation from median"],
        ["Uniprot ID", *[f"P{k:05d}" for k in range(n)], None, None, "Inc Ctrl"],
        ["OlinkID", *[f"OID{100 + k:05d}" for k in range(n)]],
        [],
        *([id, *wide.iloc[k], plates[k], "Pass", k / 100] for k, id in enumerate(wide.index)),
        [],
        ["LOD", *[1 + k / 10 for k in range(n)]],
        ["Missing Data freq.", *["2%"] * n],
    ]
    return pd.DataFrame([row + [None] * (n + 4 - len(row)) for row in rows])


def soma_samples(wide):
    """SomaLogic's columns about each sample, beside the study's own."""
    scales = np.linspace(0.8, 1.2, len(wide)).round(3)
    about = {"PlateId": "Set A", "SlideId": 258495800000 + np.arange(len(wide)) // 4}
    about |= {"SampleId": wide.index, "SampleType": "Sample", "Group": sheet(wide)["group"]}
    about |= {"HybControlNormScale": scales, "RowCheck": "PASS", "NormScale_20": scales[::-1]}
    return pd.DataFrame(about)


def adat(samples, wide, types=None, organisms=None):
    """The text of an ADAT file. ``wide`` has names such as seq.10000.28."""
    n = wide.shape[1]
    reagents = {
        "SeqId": [name.removeprefix("seq.").replace(".", "-") for name in wide],
        "Organism": organisms or ["Human"] * n,
        "Type": types or ["Protein"] * n,
    }
    rows = [["^HEADER"], ["!Version", "1.2"], ["^COL_DATA"], ["!Name", *reagents], ["^ROW_DATA"]]
    rows += [["!Name", *samples], ["^TABLE_BEGIN"]]
    rows += [[""] * samples.shape[1] + [field, *cells] for field, cells in reagents.items()]
    rows += [[*samples, *[""] * (n + 1)]]
    rows += [[*samples.iloc[k], "", *wide.iloc[k]] for k in range(len(wide))]
    return "".join("\t".join(map(str, row)) + "\r\n" for row in rows)


def in_rows(wide, about, name=str):
    """A matrix with the columns ``about`` its analytes, and then one for each sample."""
    values = wide.T.rename(columns=name).reset_index(drop=True)
    return pd.concat([pd.DataFrame(about, index=values.index), values], axis=1)
