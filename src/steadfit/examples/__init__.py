"""Seeded generators: the demo's data and the simulation designs."""
