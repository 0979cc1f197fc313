"""An organisation's own scenarios, with their versions and approvals."""
