"""Which findings bear on the result, and how gravely."""

from markersift.core.findings import Finding

_GRAVEST_FIRST = (
    "holdout-failed",
    "own-cohort",
    "possible-overlap",
    "unknown-category",
    "confounded-batch",
    "sample-totals",
    "near-outcome",
    "separation",
    "outside-range",
    "informative-missingness",
    "censoring",
    "no-prediction",
    "would-refuse",
    "own-patients",
    "conflicting-copies",
    "suspect-code",
    "operating-point",
    "rounding-loss",
    "stores-rows",
    "few-events",
    "marker-shift",
    "small-cohort",
    "unmatched-ids",
    "table-lacks",
    "duplicate-rows",
    "positive-class",
)


def grave_findings(findings: list[Finding]) -> list[Finding]:
    """Return the findings that bear on the result, the gravest first."""
    grave = [finding for finding in findings if finding.code in _GRAVEST_FIRST]
    return sorted(grave, key=lambda finding: _GRAVEST_FIRST.index(finding.code))
