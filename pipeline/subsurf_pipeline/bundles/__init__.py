"""``blend``: weighting the members, and sealing and opening a bundle."""
