"""What a running referee calls on: untidy moves, refusals, multicasts and snapshots."""
