"""What becomes of stored data: its export, retention, deletion and encryption key."""
