"""Compiled work on strips: sixteen columns side by side, one in each vector lane."""
