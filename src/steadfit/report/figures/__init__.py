"""Figures, one module a family of results."""
