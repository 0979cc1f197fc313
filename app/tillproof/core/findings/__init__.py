"""What the attempts of a stress test or a red team add up to. No verdict is made here."""
