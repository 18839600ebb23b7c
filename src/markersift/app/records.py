"""What the app remembers of each study, in the file ``app.json`` of its folder."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

TABLE = "data"  # the name under which a form holds its main table, which is no option
Phase = Literal["draft", "waiting", "running", "cancelled", "failed", "finished"]


class Upload(BaseModel):
    """A file that the user gave. Its ``name`` is only ever shown; the app chose its ``path``."""

    name: str
    path: str  # within the study's folder


class Form(BaseModel):
    """All that was typed and uploaded for one command, as it was given, whether valid or not."""

    command: str
    texts: dict[str, str] = {}  # by option
    files: dict[str, list[Upload]] = {}  # by option, or under TABLE
    earlier: list[Upload] = []  # main tables that were replaced, and can be used again
    kind: str = ""  # of outcome, once the user has chosen one
    model: str = ""  # the path of the model to apply, within the study's folder
    error: str = ""  # of the last attempt

    @property
    def table(self) -> Upload | None:
        """The main table, if there is one yet."""
        return next(iter(self.files.get(TABLE, [])), None)

    @property
    def uploads(self) -> list[Upload]:
        """The files that the command is given."""
        return [upload for uploads in self.files.values() for upload in uploads]


class Output(BaseModel):
    """What one run of ``predict``, ``validate`` or ``pick`` wrote and said."""

    command: str
    title: str
    path: str  # a file or a folder, within the study's folder
    message: str
    given: list[str] = []  # the command's model, table and options
    made: datetime = Field(default_factory=datetime.now)


class Process(BaseModel):
    """A study's process. The time tells it from a later process with the same number."""

    pid: int
    started: float


class Study(BaseModel):
    """A study from its first upload on."""

    id: str
    title: str
    made: datetime = Field(default_factory=datetime.now)
    phase: Phase = "draft"
    queued: datetime = Field(default_factory=datetime.now)
    process: Process | None = None
    estimate: str = ""
    failure: str = ""
    setup: Form = Form(command="discover")
    predict: Form = Form(command="predict")
    validation: Form = Form(command="validate")
    pick: Form = Form(command="pick")
    outputs: list[Output] = []

    @property
    def is_active(self) -> bool:
        """Whether it runs, or waits for its turn."""
        return self.phase in ("waiting", "running")

    @property
    def is_editable(self) -> bool:
        """Whether its settings may change: they must stay those of a result."""
        return not self.is_active and self.phase != "finished"

    def form(self, command: str) -> Form:
        """Return the form of a command."""
        forms = (self.setup, self.predict, self.validation, self.pick)
        return next(form for form in forms if form.command == command)
