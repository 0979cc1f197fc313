from sqlalchemy.orm import Session

from tillproof.runs.models import Run


def give_back_if_due(session: Session, run: Run) -> None:
    pass
