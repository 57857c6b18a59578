"""Penalised logistic regression, for two classes or more."""
