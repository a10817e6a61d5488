"""``predict`` and ``probe``: what a sealed bundle issues."""
