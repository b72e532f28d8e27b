"""Arithmetic that several steps share. Importing any of it needs NumPy alone."""
