"""PLS path models, by least squares and by quantiles."""
