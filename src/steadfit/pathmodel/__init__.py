"""PLS path models, by least squares and by quantile regression."""
