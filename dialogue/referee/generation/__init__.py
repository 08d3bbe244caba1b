"""Writes the Python code that judges moves, applies their effects and evaluates expressions."""
