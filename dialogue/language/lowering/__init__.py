"""The fourth phase: rewrites each construct of the language as the core's guards, effects and stores."""
