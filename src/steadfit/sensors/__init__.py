"""Sensor streams to one row of indicators a subject."""
