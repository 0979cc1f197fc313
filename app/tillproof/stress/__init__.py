"""What a stress test or a red team needs before it runs: permission, sign-off and figures."""
