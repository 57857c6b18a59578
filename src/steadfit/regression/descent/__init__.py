"""The path solver of the lasso, the elastic net and logistic regression.

It minimises deviance + α (r ‖θ‖₁ + (1 − r) ‖θ‖² / 2), where r is the L1 ratio.
"""
