"""The console for staff. It shows names, plans and counts, never a transcript."""
