"""Matched field processing: a second opinion on depth, and range for a vertical array."""
