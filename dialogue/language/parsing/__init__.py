"""The first phase: the text of one file to a syntax tree."""
