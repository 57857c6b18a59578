"""The steadfit command: it parses, calls a workflow and prints."""
