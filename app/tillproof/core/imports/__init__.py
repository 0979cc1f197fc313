"""Cases to take to another simulator, and the grading of what comes back from it."""
