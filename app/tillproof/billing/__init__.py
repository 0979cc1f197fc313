"""Plans, the meter that counts runs against them, and paying for them through Stripe."""
