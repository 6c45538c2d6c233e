"""Notebooks as data: parse them, find the names in their code, and clean their HTML."""
