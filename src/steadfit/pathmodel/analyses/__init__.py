"""One file an analysis. Each has a function from a `Fitted` model to a `Section`."""
