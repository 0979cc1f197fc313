"""Conversations held elsewhere, brought in for the same grading."""
