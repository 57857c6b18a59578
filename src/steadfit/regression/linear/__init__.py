"""Linear estimators and their risk, from least squares to minimax."""
