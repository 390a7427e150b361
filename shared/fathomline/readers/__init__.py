"""Readers for the files that instruments and data sets come as."""
