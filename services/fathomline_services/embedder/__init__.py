"""Chooses the readings that explain temperature and salinity, by causal analysis."""
