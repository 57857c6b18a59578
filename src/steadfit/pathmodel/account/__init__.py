"""The account of a fit that readers get: tables, findings, cautions and a methods paragraph."""
