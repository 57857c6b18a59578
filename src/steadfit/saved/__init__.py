"""Fitted models as versioned JSON, and their predictions."""
