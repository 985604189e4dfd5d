"""Timings beside peers, and studies on held-out people. Each module writes its tables to results/."""
