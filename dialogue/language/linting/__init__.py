"""The last phase: warns of what a correct spec never uses, and of what it leaks."""
