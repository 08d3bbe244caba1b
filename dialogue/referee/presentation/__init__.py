"""The state and the legal moves of a dialogue as sentences, schemas and tools."""
