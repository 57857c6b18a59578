"""The steadfit command: one module a command."""
