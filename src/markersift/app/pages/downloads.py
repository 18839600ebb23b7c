"""A finished study's report and files. An address can name only a file that is listed here."""

import io
import json
import os
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, HTMLResponse, Response

from markersift.app.store import RESULT
from markersift.app.visit import Visit
from markersift.core.output import CHECKPOINTS

# The files that come first, if the study has them. Any other is listed by its name.
_DESCRIPTIONS = {
    "report.html": "The report, which opens in any browser without markersift.",
    "manuscript.docx": "A draft of the manuscript, for Word.",
    "methods.txt": "The methods paragraph, with references.",
    "model.json": "The model, for scoring new patients.",
    "settings.toml": "The settings that repeat the study.",
    "results.json": "Every figure of the report, for other programs.",
}
# A report runs only its own script, and as a page of no origin, so it cannot reach the app.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src {}; form-action 'none'; frame-ancestors 'self'"
)
_SCRIPT_HASH = re.compile(rb"script-src ('sha256-[\w+/=]+')")


def files_under(folder: Path, path: str) -> list[str]:
    """Return the files of a result, which is a file or a folder, as paths within ``folder``."""
    found = [folder / path, *sorted((folder / path).rglob("*"))]
    names = [file.relative_to(folder) for file in found if file.is_file() and not file.is_symlink()]
    return [
        name.as_posix()
        for name in names
        if not any(part.startswith(".") or part == CHECKPOINTS.name for part in name.parts)
    ]


def names_patients(path: str) -> bool:
    """Return whether a file of a study or a validation has a row for each patient."""
    return path.endswith("/heldout.csv") or "/private/" in path


def _requested_file(visit: Visit) -> Path:
    study = visit.study()
    results = [RESULT, *(output.path for output in study.outputs)]
    path = visit.request.path_params["path"]
    if not any(path in files_under(visit.folder, result) for result in results):
        raise HTTPException(404, "This study has no such file.")
    return visit.folder / path


def download(visit: Visit) -> Response:
    """Return a file to be saved, and never to be shown as a page of the app."""
    file = _requested_file(visit)
    headers = {"content-security-policy": "sandbox; default-src 'none'"}
    return FileResponse(file, filename=file.name, headers=headers)


def view(visit: Visit) -> Response:
    """Return a report to be read."""
    file = _requested_file(visit)
    if file.suffix != ".html":
        raise HTTPException(404, "This file is no report.")
    page = file.read_bytes()
    script = _SCRIPT_HASH.search(page)
    policy = _REPORT_POLICY.format(script[1].decode() if script else "'none'")
    # A sandboxed page cannot be opened under the app's own opener policy.
    headers = {"content-security-policy": policy, "cross-origin-opener-policy": "unsafe-none"}
    return HTMLResponse(page, headers=headers)


def report(visit: Visit) -> Response:
    """Show the report within the study's pages."""
    study = visit.study()
    if study.phase != "finished":
        return visit.go()
    return visit.page("report", study, path=f"{RESULT}/report.html")


def show(visit: Visit) -> Response:
    """List the files that the study's folder has, and the command that repeats the study."""
    study = visit.study()
    if study.phase != "finished":
        return visit.go()
    paths = files_under(visit.folder, RESULT)
    names = {path.removeprefix(f"{RESULT}/"): f"files/{path}" for path in paths}
    private = {name: link for name, link in names.items() if names_patients(link)}
    shareable = {name: link for name, link in names.items() if name not in private}
    if "settings.toml" in shareable:
        shareable["settings.toml"] = "settings.toml"
    main = [name for name in _DESCRIPTIONS if name in shareable]
    main += [name for name in shareable if "/" not in name and name not in main]
    folders: dict[str, dict[str, str]] = {}
    for name, link in shareable.items():
        if "/" in name:
            folder, _, rest = name.partition("/")
            folders.setdefault(folder, {})[rest] = link
    settings_file = visit.folder / RESULT / "settings.toml"
    words = ["markersift", "discover", "--settings", str(settings_file), "--out", "again"]
    return visit.page(
        "downloads",
        study,
        main=[(name, shareable[name], _DESCRIPTIONS.get(name, "")) for name in main],
        folders=folders,
        private=private,
        command=subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words),
        place=visit.folder / RESULT,
    )


def settings(visit: Visit) -> Response:
    """Return the study's settings with the uploads' full paths, which work from any folder."""
    file = visit.folder / RESULT / "settings.toml"
    if not file.is_file():
        raise HTTPException(404, "This study has no settings yet.")
    text = file.read_text("utf-8")
    for upload in visit.study().setup.uploads:
        whole = json.dumps((visit.folder / upload.path).as_posix(), ensure_ascii=False)
        text = text.replace(f'"../{upload.path}"', whole)
    return _attachment(text.encode(), file.name, "application/toml")


def archive(visit: Visit) -> Response:
    """Return the study's folder as one file, without the files that name patients."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path in files_under(visit.store.folder(visit.study().id), RESULT):
            if not names_patients(path):
                zipped.write(visit.folder / path, path)
    return _attachment(content.getvalue(), "study.zip", "application/zip")


def _attachment(content: bytes, name: str, media_type: str) -> Response:
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)
