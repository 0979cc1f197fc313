from sqlalchemy.orm import Session

from tillproof.runs.models import Run


def announce_completed(session: Session, run: Run) -> None:
    pass


def announce_amended(session: Session, run: Run) -> None:
    pass
