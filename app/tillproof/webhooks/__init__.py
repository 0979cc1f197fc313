"""Events, and their delivery to an organisation's endpoints."""
