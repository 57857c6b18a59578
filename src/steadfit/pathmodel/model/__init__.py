"""A model's constructs and paths, from text and back to text."""
