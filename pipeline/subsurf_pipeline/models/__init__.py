"""Members and their blend, as functions from features to temperature."""
