"""Job in, transcript out: runs notebooks in confined forks, and knows nothing of points."""
