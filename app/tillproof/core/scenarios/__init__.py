"""The rulebook, the policy engine, the scenario format and the built-in templates."""
