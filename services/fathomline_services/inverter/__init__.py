"""Answers for temperature, salinity and sound speed."""
