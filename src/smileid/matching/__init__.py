"""Scores and decisions: correlation, flow-weighted distance and the verifier."""
