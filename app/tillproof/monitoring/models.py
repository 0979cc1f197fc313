"""Monitoring stores nothing, but each scrape asks which runs have just ended."""

from sqlalchemy import Index

from tillproof.runs.models import Run

Index("runs_finished_idx", Run.finished_at)
