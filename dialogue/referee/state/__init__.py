"""Where the state of a dialogue is kept, and what can be read from it."""
