"""What the simulated customer says next."""
