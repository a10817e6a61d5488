"""``train``: the requirements and experiments first, and then each member."""
