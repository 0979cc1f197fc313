"""The Stripe accounts that attempts run in."""
