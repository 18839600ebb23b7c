"""What was really done, in sentences for a paper, by topic."""

from markersift.core.errors import counted
from markersift.report.parts import class_name
from markersift.report.references import Citations
from markersift.report.words import listed, marker_list
from markersift.study.external.run import ValidationResults
from markersift.study.external.updating import FOLDS, REPEATS
from markersift.study.results import Evaluation, Results
from markersift.validation.intervals import DRAWS
from markersift.validation.procedure import INNER_FOLDS, REFIT

_METHODS = {
    "sparse-ridge": ("elastic-net selection followed by ridge logistic regression", "elastic"),
    "forward": ("forward selection followed by ridge logistic regression", None),
    "exhaustive": (
        "an exhaustive search of small logistic panels (Motrenko and Strijov, 2012)",
        None,
    ),
    "lasso": ("the logistic lasso", "lasso"),
    "elastic-net": ("the logistic elastic net", "elastic"),
    "adaptive-lasso": ("the adaptive lasso", "adaptive"),
    "scad": ("SCAD-penalised logistic regression", "scad"),
    "mcp": ("MCP-penalised logistic regression", "mcp"),
    "ridge": ("ridge logistic regression", None),
    "graph": ("graph-structured logistic regression", "graph"),
    "lasso-rfe": ("lasso-based recursive elimination with a support vector machine", None),
    "stability": ("stability selection against decoy markers", "decoys"),
    "pareto-knn": (
        "a genetic search for nearest-neighbour panels (Novoselova et al., 2008)",
        "nsga",
    ),
    "logistic": ("logistic regression after a univariate screen", None),
    "bp-net": ("a backpropagation network", None),
    "bayes-net": ("a Bayesian-regularised network", "evidence"),
    "random-forest": ("a random forest", None),
    "adaboost": ("AdaBoost", None),
    "knn": ("nearest neighbours", None),
    "svm": ("a support vector machine", None),
    "single": ("the best single marker", None),
    "covariates": ("a model of the covariates alone", None),
}
_STEPS = {
    "counts": "Counts were transformed to log2(1 + counts per million).",
    "log": "Expression values were transformed to log2(1 + x).",
    "quality": "Outlying arrays were withheld from training.",
    "quantile": "Arrays were quantile-normalised{} to the training arrays.",
    "probes-collapsed": "Each gene was represented by its most variable probe.",
    "detection-limit": "Values below a detection limit were set to half of it, and those above "
    "one to the limit.",
}
_RESAMPLERS = {
    "over": "oversampling",
    "under": "undersampling",
    "both": "over- and undersampling",
    "smote": "SMOTE",
}


def _method(name: str, cite: Citations) -> str:
    phrase, work = _METHODS.get(name.removesuffix(REFIT), (name, None))
    return (
        ("a ridge logistic refit of the markers of " if name.endswith(REFIT) else "")
        + phrase
        + cite(work)
    )


def _cohort(results: Evaluation) -> dict[str, str]:
    data = results.data
    classes = listed([f"{n:,} '{class_name(results, label)}'" for label, n in data.classes.items()])
    size = counted(data.n_samples, "patient")
    if data.n_patients < data.n_samples:
        classes = f"samples: {classes}"
        size = f"{counted(data.n_samples, 'sample')} from {counted(data.n_patients, 'patient')}"
    out = listed([f"{count:,} ({reason.lower()})" for reason, count in data.left_out.items()])
    positive = f", with '{data.positive}' as the positive class" if data.positive else ""
    notes = {finding.code: finding.message for finding in results.findings}
    return {
        "participants": f"We analysed {size} ({classes})"
        + (f", after leaving out {out}." if out else "."),
        "outcome": f"The outcome was '{data.outcome}'{positive}. {notes.get('merged-classes', '')}"
        + (" Censoring was not modelled." if "censoring" in notes else ""),
    }


def _measures(results: Evaluation, cite: Citations) -> str:
    pairs = "" if results.data.positive else f", averaged over pairs of classes{cite('pairs')}"
    columns = list(dict.fromkeys(f"'{one.column}'" for one in results.subgroups))
    return (
        f"We assessed discrimination by the area under the ROC curve (AUC){pairs}; accuracy by "
        "sensitivity, specificity and the Brier score; calibration by its slope, intercept and "
        f"curve; and usefulness by decision curves{cite('decision')}."
        + (f" Performance was also assessed by {listed(columns)}." if columns else "")
    )


def _software(results: Evaluation) -> str:
    seed = f", seed {results.settings['seed']}" if "seed" in results.settings else ""
    versions = results.versions
    return f"We used markersift {versions['markersift']} (Python {versions['python']}{seed})."


def _steps(done: set[str], cite: Citations) -> str:
    return " ".join(
        text.format(cite("quantile") if step == "quantile" else "")
        for step, text in _STEPS.items()
        if step in done
    )


def _preparation(results: Results, cite: Citations) -> str:
    notes = {finding.code: finding.message for finding in results.findings}
    done = {*notes.keys() - {"counts"}, *set(results.settings["preprocess"]) - {"log"}}
    if results.settings["expression"]:
        done |= {"quality", "quantile"}
    if "became log2" in notes.get("log-transform", ""):
        done.add("log")
    arrays = results.model.arrays if results.model else None
    if any("count per million" in text for text in notes.values()) or (arrays and arrays.counts):
        done.add("counts")
    coding = "Numeric markers were standardised, and categorical ones coded as indicators."
    return f"{_steps(done, cite)} {coding}"


def _search(results: Results, cite: Citations) -> str:
    settings = results.settings
    named = [name for name in results.methods if not name.endswith(REFIT)]
    seeking = [name for name in named if not results.methods[name].reference] or named
    text = f"Models were built by {listed([_method(name, cite) for name in seeking])}"
    if references := [_method(name, cite) for name in named if name not in seeking]:
        text += f", with {listed(references)} for reference"
    text += "."
    if results.added_value:
        text += f" Every model held {listed(results.added_value.covariates)}, unpenalised."
    if settings["max_size"]:
        text += f" A panel had at most {settings['max_size']} markers."
    if settings["budget"] is not None:
        text += f" A panel cost at most {settings['budget']:g}."
    text += f" Settings were tuned in up to {INNER_FOLDS} inner folds."
    if results.contenders:
        default = next(one for one in results.contenders if one.default)
        text += (
            f" The default was the largest panel of {_method(default.method, cite)}; another "
            "replaced it only if its gain in inner AUC, with a credit for "
            f"{'fewer markers' if default.cost is None else 'lower cost'}, exceeded one standard "
            "error (two, for another kind of method)."
        )
    elif len(seeking) > 1:
        text += " The method with the least inner log-loss was chosen."
    return text


def _threshold(results: Evaluation) -> str:
    point = results.operating_point
    if point is None or results.panel.threshold is None:
        vote = results.panel.method in ("exhaustive", "logistic")
        best = "the most votes" if vote else "the highest"
        return f"The model gives each class's probability, and calls the class with {best}."
    rule = {"youden": "to maximise Youden's index", "saved": "before this validation"}.get(
        point.rule, f"for a {point.rule} of {point.required}"
    )
    return f"The model gives a probability, and its threshold was set {rule}."


def of_study(results: Results, cite: Citations) -> dict[str, str]:
    settings, codes = results.settings, {finding.code for finding in results.findings}
    found = _cohort(results)
    found["predictors"] = f"There were {counted(results.data.n_markers, 'candidate marker')}."
    found["preparation"] = _preparation(results, cite)
    found["missing"] = "No marker had missing values."
    if "missing-values" in codes:
        found["missing"] = (
            "Missing values were replaced by the training median or most common category."
        )
    found["model"] = _search(results, cite)
    found["imbalance"] = "Classes were not resampled."
    if "resampled" in codes:
        how = settings["resample"] if settings["resample"] in _RESAMPLERS else "both"
        whose = "Training" if settings["resample"] else "For Lasso-RFE, training"
        found["imbalance"] = (
            f"{whose} classes were evened out by "
            f"{_RESAMPLERS[how]}{cite('smote' if how == 'smote' else None)}."
        )
    found["imbalance"] += f" Risks were recalibrated on inner held-out predictions{cite('platt')}."
    found["output"] = _threshold(results)
    folds, grouped = (
        results.selection.n_folds / settings["repeats"],
        results.data.n_patients < results.data.n_samples,
    )
    found["validation"] = (
        f"Every step that learns from data was repeated within stratified, nested cross-validation"
        f"{cite('nested')} ({folds:g} folds, {counted(settings['repeats'], 'repeat')})"
        f"{', keeping each patient in one fold' if grouped else ''}. The AUC is the mean over the "
        f"outer folds, and 95% intervals come from {DRAWS:,} out-of-bag bootstrap "
        f"draws{cite('bootstrap')}."
        + (
            f" A p-value came from {settings['permutations']:,} reruns on permuted labels."
            if settings["permutations"]
            else ""
        )
    )
    found["measures"] = (
        f"{_measures(results, cite)} Markers were judged by their selection frequency and stability"
        f"{cite('stability')}, and against shuffled decoys in {results.decoys.runs:,} "
        f"half-samples{cite('decoys')}."
    )
    found["final"] = (
        "The final model is this procedure applied to all patients, and came from "
        f"{_method(results.panel.method, cite)}."
    )
    found["software"] = _software(results)
    return found


def of_validation(results: ValidationResults, cite: Citations) -> dict[str, str]:
    found = _cohort(results)
    found["predictors"] = (
        f"The model ({_method(results.panel.method, cite)}, on "
        f"{marker_list(results.panel.markers, 20)}) had been developed on "
        f"{results.development.n_samples:,} samples, and was applied without refitting."
        + " It had been picked from several after their validation." * results.picked
        + " It had since been recalibrated on another cohort." * results.recalibrated
        + " These are the patients it learned from, so this is no validation." * results.own_cohort
    )
    found["preparation"] = _steps(
        {*results.transforms, *(one.code for one in results.findings)}, cite
    )
    found["missing"] = "No marker had missing values."
    if any(results.missing.values()):
        found["missing"] = (
            "Missing values were replaced by the development median or most common category, and "
            "patients who lacked more than half of the markers were left out."
        )
    found["output"] = _threshold(results)
    grouped = (
        ", allowing for repeated samples of a patient"
        if results.data.n_patients < results.data.n_samples
        else ""
    )
    found["measures"] = (
        f"{_measures(results, cite)} The AUC's 95% interval is DeLong's{cite('delong')}{grouped}."
    )
    if results.comparison:
        found["measures"] += (
            f" The model was compared with '{results.comparison.name}' by DeLong's paired test."
        )
    found["updating"] = "The model was not updated here."
    if results.updating:
        found["updating"] = (
            f"The model was then recalibrated by a slope and a shift{cite('platt')}, and that step "
            f"was assessed by cross-validation ({FOLDS} folds, {REPEATS} repeats)."
        )
    found["software"] = _software(results)
    return found
