"""Simulated ships, ocean and instruments, and replay of data sets."""
