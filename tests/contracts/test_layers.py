"""What import-linter cannot see of the layers."""

import re
from pathlib import Path

import pytest

import markersift

PACKAGE = Path(markersift.__file__).parent


def lines_matching(pattern, folder):
    files = sorted((PACKAGE / folder).rglob("*.py"))
    assert files
    return [
        f"{path.name}: {line}"
        for path in files
        for line in path.read_text("utf-8").splitlines()
        if re.search(pattern, line)
    ]


@pytest.mark.parametrize("folder", ["validation", "study"])
def test_the_fold_loop_and_the_study_know_no_kind_of_outcome(folder):
    of_classes = r"(?i)(?<![a-z])(aucs?|classes|probabilities|brier|odds)(?![a-z])|\.codes\b"
    assert lines_matching(of_classes, folder) == []


def test_the_report_reads_no_settings():
    assert lines_matching(r"\.settings\b", "report") == []
