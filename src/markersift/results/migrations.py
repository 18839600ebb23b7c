"""From each released format of ``results.json`` to the next.

A migration knows the wording and the constants of the release that wrote its format, which can no
longer change. It is the only code that may read a fact out of a message or a heading.
"""

from markersift.core.schema import Content, Migration


def _from_format_1(content: Content) -> Content:
    """Add the outcome's kind, what was run, and which columns of a table are intervals."""
    content = {**content, "data": {**content["data"], "outcome_kind": "classes"}}
    content["reading"] = {
        "missing_codes": content["settings"].get("missing", ()),
        "dropped": content["settings"].get("drop", ()),
        "categorical": content["settings"].get("categorical", ()),
    }
    if content["kind"] != "study":
        updating = content["updating"] and {**content["updating"], "folds": 5, "repeats": 10}
        return {**content, "updating": updating}
    settings = content["settings"]
    procedure = {
        "steps": _steps(content),
        "marker_patterns": [],
        "requested_methods": settings["method"],
        "resampling": _resampling(content),
        "inner_folds": 5,
        "size_penalty": 0.003 / max(len(content["data"]["classes"]) - 1, 1),
        "size_rule": "standard-error",
        "gap_filling": "median",
        "concordance_interval": "bootstrap",
        "sized_by_rule": content["panel"]["method"] in ("sparse-ridge", "forward"),
        "may_curve": False,
        "side_files": None,
        "bootstrap_draws": 1000,
        **{key: settings[key] for key in ("max_size", "budget", "repeats", "permutations", "seed")},
    }
    methods = {
        name: {
            **method,
            "repeats": settings["repeats"],
            "exhibits": list(map(_with_intervals, method["exhibits"])),
        }
        for name, method in content["methods"].items()
    }
    added_value = content["added_value"] and _with_both_aucs(content)
    return {**content, "procedure": procedure, "methods": methods, "added_value": added_value}


def _with_both_aucs(content: Content) -> Content:
    """Return the added value, which was over all rows, with the two AUCs that it compares."""

    def estimate(auc: Content) -> Content:
        return {key: auc[key] for key in ("estimate", "low", "high")}

    return {
        **content["added_value"],
        "n_samples": content["data"]["n_samples"],
        "auc_alone": estimate(content["methods"]["covariates"]["auc"]),
        "auc_with_markers": estimate(content["performance"]["auc"]),
    }


def _steps(content: Content) -> list[str]:
    settings = content["settings"]

    def found(code: str, words: str = "") -> bool:
        findings = content["findings"]
        return any(one["code"] == code and words in one["message"] for one in findings)

    ran = {
        "counts": found("counts", "Each became log2(1 + count per million)"),
        "log": found("log-transform", "became log2"),
        "quality": settings["expression"] or "quality" in settings["preprocess"],
        "quantile": found("whole-arrays"),
        "genes": found("probes-collapsed"),
    }
    return [name for name, did in ran.items() if did]


def _resampling(content: Content) -> dict[str, str]:
    settings = content["settings"]
    methods = content["methods"]
    if settings["resample"] is None and settings["rfe_protocol"] == "paper":
        return {"lasso-rfe": "both"} if "lasso-rfe" in methods else {}
    if settings["resample"] in (None, "none"):
        return {}
    return {name: settings["resample"] for name in methods if not name.endswith("-logistic")}


def _with_intervals(exhibit: Content) -> Content:
    if exhibit["kind"] != "table":
        return exhibit
    columns = exhibit["columns"]
    intervals = [k for k in range(len(columns)) if columns[k + 1 : k + 3] == ["from", "to"]]
    return {**exhibit, "intervals": intervals}


MIGRATIONS: dict[int, Migration] = {1: _from_format_1}
