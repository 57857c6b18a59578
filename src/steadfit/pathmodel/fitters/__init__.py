"""The estimators: classical or corrected, by least squares or at quantiles."""
