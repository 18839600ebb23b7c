"""The page of a study's files and columns."""

from itertools import islice
from typing import Any
from urllib.parse import urlencode

from starlette.responses import JSONResponse, Response

from markersift.app.checks import Check, check
from markersift.app.editing import key_of, roles_by_column
from markersift.app.fields import fields_of
from markersift.app.messages import with_own_names
from markersift.app.records import Form
from markersift.app.visit import Visit
from markersift.core.errors import quoted
from markersift.options.guide import ROLES
from markersift.options.table import FileOptions

_PAGE_LENGTH = 50
_MOST_SUGGESTIONS = 20


def show(visit: Visit) -> Response:
    """Show how the files were read, and one page of the columns that match the search."""
    study = visit.study()
    found = check(study.setup, visit.folder, timed=False)
    fields = fields_of(study.setup)
    own = {name: field for name, field in fields.items() if name in FileOptions.model_fields}
    links = {
        flag: f"{'' if name in own else 'setup'}#option-{name}"
        for name, field in fields.items()
        for flag in field.option.flags
    }
    return visit.page(
        "data",
        study,
        form=study.setup,
        check=found,
        findings=findings_of(found, study.setup, visit),
        fields=own.values(),
        links=links,
        roles=ROLES,
        **_columns(visit, found, study.setup),
    )


def _columns(visit: Visit, found: Check, form: Form) -> dict[str, Any]:
    """Return what the page shows of the columns. A search matches a name, or how it is read."""
    if found.audit is None:
        return {}
    columns = found.audit.columns
    search = visit.query("search")
    wanted = key_of(search)
    matches = [
        k
        for k, (name, use) in enumerate(
            zip(columns["name"].tolist(), columns["use"].tolist(), strict=True)
        )
        if wanted in key_of(name) or wanted == use.casefold()
    ]
    n_pages = max(1, -(-len(matches) // _PAGE_LENGTH))
    asked = visit.query("page")[:9]
    page = min(max(1, int(asked)), n_pages) if asked.isdecimal() else 1
    roles = roles_by_column(form)
    shown = matches[(page - 1) * _PAGE_LENGTH : page * _PAGE_LENGTH]
    rows = [
        row | {"spread": found.audit.distribution(k), "roles": roles.get(key_of(row["name"]), [])}
        for k, row in zip(shown, columns.iloc[shown].to_dict("records"), strict=True)
    ]
    return {
        "rows": rows,
        "search": search,
        "page": page,
        "n_pages": n_pages,
        "n_matches": len(matches),
        "uses": columns["use"].value_counts().to_dict(),
    }


def findings_of(found: Check, form: Form, visit: Visit) -> list[tuple[str, str]]:
    """Return each finding's message, with the first rows that it is about, and its remedy."""
    shown = []
    for finding in found.audit.findings if found.audit else []:
        message = with_own_names(finding.message, visit.folder, form.uploads)
        if finding.columns:
            message += f" Cells: {quoted(map('{}: {}'.format, finding.ids, finding.columns))}."
        elif finding.ids:
            message += f" IDs: {quoted(finding.ids)}."
        shown.append((message, finding.remedy))
    return shown


def save(visit: Visit) -> Response:
    """Keep the files and the roles, and go on or come back to the same columns."""
    study = visit.save("discover")
    if visit.text("then") == "setup" and not study.setup.error:
        return visit.go("setup")
    place = urlencode({name: visit.text(name) for name in ("search", "page")})
    return visit.go(f"data?{place}#columns" if visit.text("then") == "columns" else "data")


def suggest_columns(visit: Visit) -> Response:
    """Return the first names that hold what has been typed, for a table too wide for a menu."""
    audit = check(visit.study().setup, visit.folder, timed=False).audit
    wanted = key_of(visit.query("search"))
    names = [] if audit is None else audit.columns["name"].tolist()
    matches = (name for name in names if wanted in key_of(name))
    return JSONResponse(list(islice(matches, _MOST_SUGGESTIONS)))
