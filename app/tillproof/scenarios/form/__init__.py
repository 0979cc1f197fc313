"""The form editor: its controls, and the way between them and the scenario format."""
