"""An organisation's own Stripe sandbox, as a second kind of sandbox."""
