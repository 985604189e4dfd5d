"""Protocols that make score tables, and metrics that read only those."""
