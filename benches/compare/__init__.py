"""Quietbeam beside its Python peers, on simulated data, and the cost of each of its jobs."""
