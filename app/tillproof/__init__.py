"""Tillproof: can this customer-service agent be trusted with money?"""
