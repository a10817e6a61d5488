"""A product, whatever its form, as values at the labels."""
