"""One module for each family of Stripe routes: its rules, then its route table."""
