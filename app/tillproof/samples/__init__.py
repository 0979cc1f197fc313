"""Sample support agents: ordinary servers of the native protocol that call Stripe over HTTP.

They know only what the protocol tells them, and import nothing from the rest of Tillproof.
"""
