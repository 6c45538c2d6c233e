"""Tests of the tests: known answers, mutants, named mistakes and simulated classes."""
