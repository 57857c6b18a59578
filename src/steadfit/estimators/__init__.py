"""scikit-learn adapters, with no mathematics of their own."""
