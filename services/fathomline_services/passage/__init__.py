"""Gathers the seconds of one vessel's passing, and measures its machinery."""
