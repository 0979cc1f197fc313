from datetime import date, datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from tillproof.core.imports.grading import Understood
from tillproof.core.imports.tables import CodePage
from tillproof.infra.fields import Input, Label, Output
from tillproof.runs.schemas import RunBrief
from tillproof.stress.schemas import Casting, StressBrief


class NewCaseSet(Casting):
    agent_id: UUID
    suite: Literal["stress_check", "stress_full", "red_team"] = "stress_check"


class CaseSetOut(Output):
    id: UUID
    url: str
    """The page with its downloads, and the form for importing."""
    agent_id: UUID
    agent_name: str
    stress: StressBrief
    rulebook_version: int
    cases: int
    today: date
    """The day on which the cases take place."""
    created_at: datetime


class Download(StrEnum):
    CASES_CSV = "cases.csv"
    CASES_YAML = "cases.yaml"
    BLANK_TRANSCRIPTS = "transcripts.csv"
    BLANK_ACTIONS = "actions.csv"


class ImportOptions(Input):
    version: Label | None = None
    """A label for the version of the agent that was tested."""
    transcripts_encoding: CodePage | None = None
    """For a file that is not UTF-8 or UTF-16, such as Excel's plain CSV."""
    actions_encoding: CodePage | None = None


class ImportOut(Output):
    understood: Understood
    run: RunBrief | None
    """Null for a dry run."""
