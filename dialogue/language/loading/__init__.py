"""The second phase: finds the specs that a spec extends or embeds, and fingerprints their rules."""
