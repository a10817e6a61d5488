"""Error statistics, their bounds and their diagnosis, as pure functions on arrays of profiles by depths."""
