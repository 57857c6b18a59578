"""From a survey as it was exported to the rows and numbers that are fitted."""
