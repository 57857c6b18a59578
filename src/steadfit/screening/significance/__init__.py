"""P-values of the marginal scores."""
