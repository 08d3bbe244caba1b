"""Checks logs: a referee for each conversation, the findings that come of it, and the report."""
