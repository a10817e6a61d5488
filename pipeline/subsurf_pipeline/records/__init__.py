"""What the pipeline writes down about its work, and which files it may therefore replace."""
