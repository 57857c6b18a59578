"""The path diagram: where each construct goes, where each arrow and label goes, and the ink."""
