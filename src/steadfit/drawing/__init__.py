"""The look of every figure, and the layout of diagrams."""
