"""Plans, and the meter that counts runs against them."""
