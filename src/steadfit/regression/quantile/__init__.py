"""Exact and smoothed quantile regression."""
