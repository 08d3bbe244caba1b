"""Transcript formats: text to records, and back. To add one, write its module and list it in `registry`."""
