"""An organisation's members, invitations, API keys and audit log."""
