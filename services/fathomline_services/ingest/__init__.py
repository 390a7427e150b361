"""Turns raw blocks into clips and tracks."""
