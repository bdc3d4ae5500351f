"""The second set: each receipt has its own wording, in scripts/."""
