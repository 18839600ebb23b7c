"""How a model is laid out in ``model.json``, in each format.

In every format, a class link's ``slope``, ``shift`` and ``threshold`` stand within ``predictor``.
The link of another kind of outcome has a key of its own.
Format 1 knows four preprocessing steps, as ``arrays`` and each marker's ``probe``. Format 2 lists
any ``steps``, and has an equation's ``terms``, the columns' ``notations``, ``coded`` markers, their
``centiles``, the ``slopes`` that fill gaps, how ``exports`` were read, and point scores. A model
that has none of these stays in format 1.
"""

from typing import Any

from markersift.core.schema import Content, Migration, migrated
from markersift.model.predictors.base import Predictor

_LINK_KEYS = ("slope", "shift", "threshold")
_NEW_OF_MARKER = ("slopes", "coded", "centiles")


def read(content: Any) -> Any:
    """Return the fields of ``Model`` from a file's content."""
    content = migrated(content, MIGRATIONS)
    if not isinstance(content, dict) or "link" in content:
        return content
    if not isinstance(content.get("predictor"), dict):
        return content
    predictor = dict(content["predictor"])
    link = {key: predictor.pop(key) for key in _LINK_KEYS if key in predictor}
    classes = content.get("classes")
    link.setdefault("shift", [0.0] * len(classes) if isinstance(classes, list) else [])
    return {**content, "predictor": predictor, "link": link}


def written(fields: Content, predictor_type: type[Predictor]) -> Content:
    """Return a file's content from the fields of ``Model``."""
    content = dict(fields)
    if content["link"]["kind"] != "classes":
        return content
    del content["time"], content["time_unit"]
    link = content.pop("link")
    predictor = dict(content["predictor"])
    # An equation has its calibration in its coefficients, and a vote its thresholds in its voters.
    if predictor_type.flexible or link["slope"] != 1 or any(link["shift"]):
        predictor.update(slope=link["slope"], shift=link["shift"])
    if not predictor_type.gives_labels:
        predictor["threshold"] = link["threshold"]
    content["predictor"] = _without_empty(predictor, "terms")
    content["markers"] = [_without_empty(marker, *_NEW_OF_MARKER) for marker in content["markers"]]
    content["steps"] = [_without_empty(step, "depth") for step in content["steps"]]
    content = _without_empty(content, "notations", "exports")
    has_new_keys = (
        any(key in marker for marker in content["markers"] for key in _NEW_OF_MARKER)
        or "terms" in content["predictor"]
        or "notations" in content
        or "exports" in content
        or content["predictor"]["kind"] == "points"
    )
    if has_new_keys or content["development"] is None:
        return content
    oldest = _to_format_1(content)
    return oldest if _from_format_1(oldest)["steps"] == content["steps"] else content


def _without_empty(record: Content, *keys: str) -> Content:
    return {name: value for name, value in record.items() if name not in keys or value}


def _from_format_1(content: Content) -> Content:
    content = dict(content, format=2)
    arrays = content.pop("arrays")
    steps: list[Content] = []
    if arrays is not None:
        probes = arrays["probes"]
        if arrays["counts"] or arrays["log"]:
            steps.append({"kind": "counts" if arrays["counts"] else "log", "columns": probes})
        if arrays["reference"] is not None:
            steps.append({"kind": "quantile", "columns": probes, "reference": arrays["reference"]})
    markers = [dict(marker) for marker in content["markers"]]
    names = [marker["name"] for marker in markers]
    columns = [marker.pop("probe", None) or marker["name"] for marker in markers]
    if columns != names:
        steps.append({"kind": "genes", "columns": columns, "names": names})
    return {**content, "steps": steps, "markers": markers}


def _to_format_1(content: Content) -> Content:
    """Return as much of a model as format 1 can say."""
    steps = {step["kind"]: step for step in content["steps"]}
    arrays = None
    if first := steps.get("counts") or steps.get("log") or steps.get("quantile"):
        arrays = {
            "probes": first["columns"],
            "counts": "counts" in steps,
            "log": "counts" in steps or "log" in steps,
            "reference": steps.get("quantile", {}).get("reference"),
        }
    genes = steps.get("genes", {"names": [], "columns": []})
    pairs = zip(genes["names"], genes["columns"], strict=True)
    probe_of = {gene: probe for gene, probe in pairs if probe != gene}
    markers = [
        {**marker, "probe": probe_of.get(marker["name"])} if marker["kind"] == "numeric" else marker
        for marker in content["markers"]
    ]
    rest = {key: value for key, value in content.items() if key != "steps"}
    return {**rest, "format": 1, "markers": markers, "arrays": arrays}


MIGRATIONS: dict[int, Migration] = {1: _from_format_1}
