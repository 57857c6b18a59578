"""What the estimators return: numbers, tables and words."""
