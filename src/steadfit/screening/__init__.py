"""Find the few features that separate classes."""
