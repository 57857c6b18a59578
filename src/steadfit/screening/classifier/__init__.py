"""A classifier on screened features."""
