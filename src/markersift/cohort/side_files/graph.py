"""What is known beforehand about which markers belong together: a graph, or gene sets."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from markersift.core.arrays import Ints
from markersift.core.errors import InputError, counted, quoted
from markersift.tables.formats.text import read_text
from markersift.tables.table import name_key

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Structure:
    """Overlapping groups of markers."""

    members: csr_array  # (groups, markers). In a graph, group j is marker j with its neighbours
    set_names: tuple[str, ...] | None = None  # None for a graph
    matched: str = ""  # how the names in the user's source met the markers

    @classmethod
    def of_edges(
        cls, edges: Iterable[Sequence[int]], n_markers: int, matched: str = ""
    ) -> "Structure":
        ends, own = np.array(list(edges), np.int64).reshape(-1, 2), np.arange(n_markers)
        pairs = np.vstack([ends, ends[:, ::-1], np.column_stack([own, own])])
        return cls(membership(pairs[:, 0], pairs[:, 1], (n_markers, n_markers)), None, matched)


def membership(group: Ints, marker: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(group), bool), (group, marker)), shape=shape)


def _finder(markers: Sequence[str]) -> Callable[[str], int | None]:
    exact = {name: j for j, name in enumerate(markers)}
    loose = {name_key(name): j for name, j in exact.items()}
    return lambda name: exact[name] if name in exact else loose.get(name_key(name))


def _match(source: str, named: Iterable[str], markers: Sequence[str]) -> tuple[dict[str, int], str]:
    names, find = list(dict.fromkeys(named)), _finder(markers)
    found = {name: j for name in names if (j := find(name)) is not None}
    if not found:
        raise InputError(
            f"{source}: none of its names ({quoted(names[:3])}, ...) is a marker "
            f"({quoted(markers[:3])}, ...). Use the table's column names, or turn probes into "
            "genes with --annotation."
        )
    return found, f"{len(found):,} of its {counted(len(names), 'name')} match a marker"


def graph_of(source: str, edges: Sequence[Sequence[str]], markers: Sequence[str]) -> Structure:
    """From pairs of names. An edge to anything but a marker is dropped."""
    found, matched = _match(source, (name for edge in edges for name in edge), markers)
    kept = {(found[a], found[b]) for a, b in edges if a in found and b in found}
    n_edges = len({frozenset(edge) for edge in kept if edge[0] != edge[1]})
    if not n_edges:
        raise InputError(
            f"{source}: {matched}, but no edge joins two markers; its last reads "
            f"{quoted(edges[-1])}. Give one edge on each line, and name a file "
            "of gene sets *.gmt."
        )
    matched += f", joined by {counted(n_edges, 'edge')}. Markers without an edge compete alone."
    return Structure.of_edges(kept, len(markers), matched)


def sets_of(
    source: str,
    sets: Mapping[str, Sequence[str]],
    markers: Sequence[str],
    covariates: Sequence[str] = (),
) -> Structure:
    """Each covariate is a set by itself."""
    found, matched = _match(source, (name for names in sets.values() for name in names), markers)
    pairs = [
        (g, found[name]) for g, own in enumerate(sets.values()) for name in own if name in found
    ]
    matched += f", in {counted(len({g for g, _ in pairs}), 'set')}. Markers in no set are not used."
    alone = [j for j in map(_finder(markers), covariates) if j is not None]
    group, marker = np.array([*pairs, *enumerate(alone, len(sets))]).T
    names = (*sets, *(markers[j] for j in alone))
    return Structure(membership(group, marker, (len(names), len(markers))), names, matched)


def read_structure(path: Path, markers: Sequence[str], covariates: Sequence[str] = ()) -> Structure:
    """Read GMT gene sets, a SIF file, or a list of edges."""
    lines, suffixes = list(_fields(path)), [suffix.lower() for suffix in path.suffixes]
    if not lines:
        raise InputError(f"{path}: the file is empty. It needs an edge or a gene set on each line.")
    find = _finder(markers)
    if ".gmt" in suffixes:
        return sets_of(str(path), _sets(path, lines, find), markers, covariates)
    while len(lines) > 1 and len(lines[0][1]) == 1 and " " in lines[0][1][0]:  # a title
        del lines[0]
    if ".sif" in suffixes or _has_relations(lines, find):
        return graph_of(str(path), list(_sif(path, lines)), markers)
    return graph_of(
        str(path), list(_edge_list(path, _ends(_without_row_numbers(lines), find))), markers
    )


def _ends(lines: list[Line], find: Callable[[str], int | None]) -> list[Line]:
    """The first two columns that name markers. A score or an accession may come before them."""
    naming = {
        k for _, cells in lines[:1000] for k, cell in enumerate(cells) if find(cell) is not None
    }
    if len(naming) < 2 or {0, 1} <= naming:
        return lines
    return [
        (number, [cells[k] for k in sorted(naming)[:2] if k < len(cells)])
        for number, cells in lines
    ]


def _has_relations(lines: list[Line], find: Callable[[str], int | None]) -> bool:
    """Whether the second column holds words such as "binds", between two markers."""
    triples = [cells for _, cells in lines if len(cells) > 2]
    worded = all(find(cells[1]) is None and re.search(r"[^\W\d]", cells[1]) for cells in triples)
    few = len({cells[1] for cells in triples}) <= 30
    return worded and few and any(find(cells[2]) is not None for cells in triples)


def _without_row_numbers(lines: list[Line]) -> list[Line]:
    """R and pandas number the rows under a header, in a first column."""
    body = lines[1:]
    numbers = [cells[0] for _, cells in body if len(cells) > 2]
    if body and any(numbers == [str(k + start) for k in range(len(body))] for start in (0, 1)):
        return [(number, cells[1:]) for number, cells in body]
    return lines


def _fields(path: Path) -> Iterator[Line]:
    """Split at tabs, else at commas or semicolons, else at spaces. Comments are skipped."""
    numbered = enumerate(read_text(path).lines, start=1)
    lines = [
        (k, line) for k, line in numbered if line.strip() and not line.startswith(("#", "sep="))
    ]
    sample = [line for _, line in lines[:50]]
    separator = next(
        (s for s in "\t;,|" if 2 * sum(s in line for line in sample) >= len(sample)), None
    )
    for number, line in lines:
        if separator and '"' in line:
            cells = next(
                csv.reader([line.strip("\r\n")], delimiter=separator, skipinitialspace=True)
            )
        else:
            cells = line.split(separator)
        cells = [cell.strip().strip('"') for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _edge_list(path: Path, lines: list[Line]) -> Iterator[tuple[str, str]]:
    """Two names on each line. Further columns, such as a score, are ignored."""
    for number, cells in lines:
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(
                f"{path}: line {number} has no two names. Give one edge on each line, as "
                "'TP53,MDM2', and start any other line with #."
            )
        yield cells[0], cells[1]


def _sif(path: Path, lines: list[Line]) -> Iterator[tuple[str, str]]:
    """A node, a relation and its targets; or a node alone; or, on every line, two nodes."""
    widths = Counter(len(cells) for _, cells in lines)
    if widths[2] > len(lines) / 2:
        yield from _edge_list(path, lines)
        return
    for number, cells in lines:
        if len(cells) == 2 or not all(cells[:3]):
            raise InputError(
                f"{path}: line {number} lacks a node or its relation. Write it as 'TP53 pp MDM2'."
            )
        yield from ((cells[0], target) for target in cells[2:] or cells[:1])


def _sets(path: Path, lines: list[Line], find: Callable[[str], int | None]) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    for number, cells in lines:
        if len(cells) < 2 or not cells[0] or cells[0] in sets:
            raise InputError(
                f"{path}: line {number} is no new gene set. Give a name that is not used above, a "
                "description, and then the genes, separated by tabs."
            )
        if len(cells) == 2 and find(cells[1]) is not None:
            raise InputError(
                f"{path}: line {number} has a gene in place of its description. Add one."
            )
        sets[cells[0]] = [gene for gene in cells[2:] if gene]
    return sets
