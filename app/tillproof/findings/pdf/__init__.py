"""The report as a PDF. Page one is for the board."""

from tillproof.findings import wording
from tillproof.findings.pdf import board, details
from tillproof.findings.schemas import ReportOut
from tillproof.reports.text import one_line
from tillproof.reports.writers.paper import MOST_CHARACTERS, Paper


def write(report: ReportOut) -> bytes:
    title = wording.TITLES[report.plan.kind]
    marks = [report.review.status.capitalize(), *["Imported"] * report.imported]
    paper = Paper(" · ".join(["Tillproof", one_line(report.agent_name, 40), title, *marks]))
    paper.set_title(one_line(f"{title}: {report.agent_name}", MOST_CHARACTERS))
    paper.set_creator("Tillproof")
    paper.set_lang("en-GB")
    paper.set_creation_date(report.finished_at)
    board.write(paper, report)
    paper.turn()
    details.write(paper, report)
    return bytes(paper.output())
