"""Simulated classes."""
