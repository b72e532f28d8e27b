"""Chemometrics on arrays."""
