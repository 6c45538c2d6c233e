"""Run a job in confined forks of a warm process, and return its transcript."""
