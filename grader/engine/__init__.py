"""Run code in confined forks of a warm process: job in, transcript out. Knows nothing of points.

`engine`, `supervising` and `usage` run in the grading command, `warm` in the warm process, and
`child` with all that it imports in the fork.
"""
