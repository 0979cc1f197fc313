"""What tests use to drive the real service as its users do."""
