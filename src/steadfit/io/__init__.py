"""Files to tables, and saved models."""
