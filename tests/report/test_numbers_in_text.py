"""Every number of the methods and results text is the one in ``results.json``.

Each claim is a phrase with # for its numbers, and where the file has them. A number that no claim
accounts for fails the test, so a new sentence needs a new claim.
"""

import json
import re

import numpy as np
from support import matched_table, sited_table

from markersift import discover, validate
from markersift.report.manuscript.results_text import HOLDOUT, results_text
from markersift.report.render.page import Report
from markersift.stats.integer_points import MOST_CUTS

NUMBER = r"([+\u2212]?\d(?:[\d,]*\d)?(?:\.\d+)?%?)"
CI = "# (95% CI # to #)"
STATISTIC = (
    "(?:AUC|C-index|concordance|mean AUC over pairs of classes|concordance within matched sets)"
)
# What belongs to the method, and is the same in every study.
CONSTANTS = (
    r"95%|\[\d+\]|\bm\d+\b|where (0 and )?1 (is|are) ideal|lie above 0\.5|within 2 markers"
    r"|at 3 robust standard|'\d' for (the event|censoring)|y = \d|'\d' as the positive"
)


def three(estimate):
    return [estimate["estimate"], estimate["low"], estimate["high"]]


def with_limits(estimate, limits):
    return ("#", [estimate]) if limits is None else (CI, [estimate, *limits])


def counts(data, share=1.0):
    """The phrase that counts the outcome's groups, and its numbers."""
    if data["outcome_kind"] == "continuous":
        return "", []
    *others, last = ["# '[^']+'"] * len(data["classes"])
    return f" ({', '.join(others)} and {last})", [share * n for n in data["classes"].values()]


def of_cohort(file):
    data = file["data"]
    n = data["n_samples"]
    groups, sizes = counts(data)
    n_read = n + sum(data["left_out"].values())
    yield f"analysed # (?:records|patients|samples){groups}", [n, *sizes]
    for reason, count in data["left_out"].items():
        yield f"# ({reason.lower()})", [count]
    yield "left # independent units", [data["n_patients"]]
    which = "(?:in the data set|that were held out)"
    analysed = f"were analysed(?: for development)?{groups}"
    yield f"Of the # records {which}, # {analysed}", [n_read, n, *sizes]
    yield f"All # records {which} {analysed}", [n, *sizes]
    yield "missing in # of these", [data["n_incomplete"]]
    yield "with # classes", [len(data["classes"])]
    for code in file["reading"]["missing_codes"]:
        yield "We treated '#' in", [float(code.partition("=")[2])]


def of_classes(file):
    data = file["data"]
    performance = file["performance"]
    yield f"Sensitivity was {CI}", three(performance["sensitivity"])
    yield f"specificity {CI}", three(performance["specificity"])
    brier = [*three(performance["brier"]), performance["brier_without_markers"]]
    yield f"Brier score was {CI}, against #", brier
    for label, own in performance["classes"].items():
        line = own["calibration"]
        means = [line["mean_risk"], data["classes"][label] / data["n_samples"]]
        if not data["positive"]:
            yield f"# against # for '{label}'", means
            phrase, values = with_limits(line["slope"], line["slope_limits"])
            yield f"(?:slope was|,) {phrase} for '{label}'", values
            continue
        yield "risk was #, and the observed proportion #", means
        for name, words in (("intercept", "intercept was"), ("slope", "slope")):
            phrase, values = with_limits(line[name], line[f"{name}_limits"])
            yield f"calibration {words} {phrase}", values
    if point := file["operating_point"]:
        values = point["in_cohort"]
        yield "cohort's prevalence of #", [values["prevalence"]]
        for name in ("positive", "negative"):
            yield f"{name} predictive value was {CI}", three(values[name])
        yield "(?:the final model is|Its threshold of) #", [file["panel"]["threshold"]]


def of_survival(file):
    performance = file["performance"]
    follow_up = performance["follow_up"]
    at = performance["at_horizon"]
    yield "(?:horizon was|[Bb]y|at) # days", [follow_up["horizon"]]
    yield "There were # events", [follow_up["n_events"]]
    yield "median follow-up of #", [follow_up["median"]]
    yield "when # were still at risk", [follow_up["n_at_risk_at_horizon"]]
    yield f"the observed risk was {CI}", three(at["observed_risk"])
    yield f"up to the horizon was {CI}", three(performance["uno"])
    yield f"time-dependent AUC was {CI}", three(at["auc"])
    yield f"Brier score was {CI}, against #", [*three(at["brier"]), at["brier_without_markers"]]
    means = [at["mean_risk"], at["observed_risk"]["estimate"]]
    yield "risk was #, and the observed risk #", means
    for name, words in (("observed_to_expected", "expected risk was"), ("slope", "slope")):
        phrase, values = with_limits(**at["calibration"][name])
        yield f"{words} {phrase}", values


def of_continuous(file):
    performance = file["performance"]
    line = performance["calibration"]
    yield f"\N{SUPERSCRIPT TWO} was {CI}", three(performance["r2"])
    yield f"RMSE was {CI}, against #", [*three(performance["rmse"]), performance["sd"]]
    coverage = [performance["coverage"]["estimate"], performance["interval_width"]]
    yield "covered # of the values, and were # wide", coverage
    phrase, values = with_limits(line["slope"], line["slope_limits"])
    yield f"slope was {phrase}", values
    yield f"less predicted) was {CI}", three(line["mean_error"])


def of_matched(file):
    performance = file["performance"]
    yield "in # matched sets", [sum(performance["sets"].values())]
    for shape, count in performance["sets"].items():
        yield "# of #:#", [count, *map(int, shape.split(":"))]
    brier = [*three(performance["conditional_brier"]), performance["brier_without_markers"]]
    yield f"Brier score was {CI}, against #", brier
    phrase, values = with_limits(performance["calibration_slope"], performance["slope_limits"])
    yield f"slope was {phrase}", values


def of_study(file, key):
    data = file["data"]
    n = data["n_samples"]
    procedure = file["procedure"]
    selection = file["selection"]
    folds = selection["n_folds"] / procedure["repeats"]
    yield "# candidate markers", [data["n_markers"]]
    yield "up to # inner folds", [procedure["inner_folds"]]
    yield "less # for each marker", [procedure["size_penalty"]]
    yield "(# folds, # repeat", [folds, procedure["repeats"]]
    yield "each of # sites", [len(file["sites"])]
    yield "from # out-of-bag", [procedure["bootstrap_draws"]]
    yield "in # half-samples", [file["decoys"]["runs"]]
    yield "seed #", [procedure["seed"]]
    groups, sizes = counts(data)
    yield f"fitted on all # (?:records|patients|samples){groups}", [n, *sizes]
    groups, sizes = counts(data, 1 - 1 / folds)
    yield f"fitted on # on average{groups}", [n - n / folds, *sizes]
    yield "all # were evaluated", [n]
    yield "final model (?:had|was a point score of) # marker", [len(file["panel"]["markers"])]
    yield "had # markers on average", [selection["mean_size"]]
    yield "stability index was #", [selection["stability"]]
    yield f"apparent {STATISTIC} was #", [file["performance"][key]["apparent"]]
    yield "from # reruns", [procedure["permutations"]]
    if test := file["performance"]["permutation"]:
        yield "p = #", [test["p"]]
    if added := file["added_value"]:
        yield f"{STATISTIC} of #: the paired", [added[f"{key}_alone"]["estimate"]]
        yield f"difference is {CI}", three(added[f"{key}_gain"])
    if rounding := file["rounding"]:
        yield "cut at up to # round", [MOST_CUTS]
        yield f"panel's cross-validated {STATISTIC} was {CI}", three(rounding[f"{key}_unrounded"])
        yield f"rounding was {CI}", three(rounding[f"{key}_loss"])
    if summary := file["site_summary"]:
        pooled = [summary[key]["n_sites"], *three(summary[key])]
        yield f"Over # sites, the random-effects mean of the {STATISTIC} was {CI}", pooled


def of_validation(file, key):
    yield "developed on # samples", [file["development"]["n_samples"]]
    yield f"it had been {CI}", file["development"][key]
    if comparison := file["comparison"]:
        yield f"difference in {STATISTIC} is {CI}", three(comparison["difference"])
    if updating := file["updating"]:
        yield "(# folds, # repeats", [updating["folds"], updating["repeats"]]
        yield "multiplied by #", [updating["slope"]]
        yield "# was added", [updating["shift"][-1]]


def claims(file):
    kind = file["data"]["outcome_kind"]
    key = "auc" if kind in ("classes", "matched") else "concordance"
    yield f", the {STATISTIC} was {CI}", three(file["performance"][key])
    yield "as high as #", [file["performance"][key]["high"]]
    yield from of_cohort(file)
    of_kinds = {"classes": of_classes, "survival": of_survival, "continuous": of_continuous}
    yield from (of_kinds | {"matched": of_matched})[kind](file)
    yield from (of_study if file["kind"] == "study" else of_validation)(file, key)


def agrees(printed, value):
    """Whether a value rounds to what is printed."""
    digits = printed.replace(",", "").replace("\u2212", "-").removesuffix("%")
    scale = 100 if printed.endswith("%") else 1
    return abs(float(digits) - scale * value) <= 0.5001 * 10 ** -len(digits.partition(".")[2])


def unaccounted(text, file):
    """Return the numbers of the text that differ from the file's, or that no claim is about."""
    wrong = []
    versions = file["versions"]
    text = text.replace(f"{versions['markersift']} (Python {versions['python']}", "")
    for phrase, values in claims(file):
        plain = re.sub(
            r"\(\?:[^)]*\)|[()]", lambda one: one[0] if one[0][1:] else f"[{one[0]}]", phrase
        )
        pattern = re.compile(plain.replace("#", NUMBER))
        for found in pattern.finditer(text):
            if not all(map(agrees, found.groups(), values)) or len(values) != pattern.groups:
                wrong.append((found[0], values))
        text = pattern.sub(lambda found: re.sub(r"\d", "", found[0]), text)
    return wrong + re.findall(r".{0,30}\d.{0,10}", re.sub(CONSTANTS, "", text))


def text_and_file(results):
    paragraphs = [Report(results)._methods.paragraph, *results_text(results).values()]
    return " ".join(paragraphs), json.loads(results.to_json())


def test_a_study(study_of, kind):
    assert unaccounted(*text_and_file(study_of(kind).results)) == []


def test_a_study_without_a_signal(study_of, kind):
    assert unaccounted(*text_and_file(study_of(kind, effect=0, n=90).results)) == []


def test_a_validation(study_of, table_of, kind):
    compare = None if kind == "three classes" else "CRP"
    new = table_of(kind, 2, 150, shift=-1)
    results = validate(study_of(kind).model, new, compare=compare, recalibrate=True).results
    assert unaccounted(*text_and_file(results)) == []


def test_a_study_of_sites_with_permutations():
    table, named = sited_table("classes", p=4)
    study = discover(table, **named, site="site", method="forward", permutations=2)
    assert unaccounted(*text_and_file(study.results)) == []


def test_matched_sets():
    study = discover(matched_table(controls=2), "status", matched="pair", repeats=1)
    validation = validate(study.model, matched_table(1), recalibrate=True)
    assert unaccounted(*text_and_file(study.results)) == []
    assert unaccounted(*text_and_file(validation.results)) == []


def test_a_point_score(study_of):
    assert unaccounted(*text_and_file(study_of("two classes", points=True).results)) == []


def test_a_study_with_a_held_out_cohort(table_of, kind):
    table = table_of(kind, n=260).assign(era=lambda rows: np.where(rows.index < 170, "old", "new"))
    table.loc[[200, 201], ["CRP", "albumin", "smoker", "grade"]] = None
    options = {"time": "days", "horizon": 365.25} if kind == "survival" else {}
    quick = {"method": "forward", "repeats": 1, "folds": 2, "stability_runs": 10}
    results = discover(table, "y", holdout="era=new", **quick, **options).results
    text, file = text_and_file(results)
    own = [Report(results)._methods.statements["holdout"], results_text(results)[HOLDOUT]]
    for paragraph in own:
        text = text.replace(paragraph, "")
    assert "that were held out, " in own[1]
    assert unaccounted(text, file) == []
    held_out = json.loads(results.holdout.to_json())
    assert unaccounted(" ".join(own), held_out) == []


def test_a_change_to_any_one_number_is_noticed(study_of):
    text, file = text_and_file(study_of("two classes").results)
    constants = [found.span() for found in re.finditer(CONSTANTS, text)]
    last_digits = [
        found.start()
        for found in re.finditer(r"\d(?![\d.,]\d|\d)", text)
        if not any(start <= found.start() < end for start, end in constants)
    ]
    assert len(last_digits) > 50
    for k in last_digits:
        changed = f"{text[:k]}{(int(text[k]) + 2) % 10}{text[k + 1 :]}"
        assert unaccounted(changed, file), text[k - 30 : k + 1]
