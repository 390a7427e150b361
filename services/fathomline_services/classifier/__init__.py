"""Tells vessel types apart with Paraformer."""
