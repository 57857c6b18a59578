"""Regressions: linear estimators and their risk, and quantile regression."""
