"""The tables that a journal prints, laid out from a fit's own."""
