"""The third phase: declares a spec's names, and checks the names and types of its expressions."""
