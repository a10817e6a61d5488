"""Small things that every layer shares: array types, wording, progress and records of one line."""
