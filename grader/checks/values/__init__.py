"""Encode, decode and inspect the values that checks observe."""
