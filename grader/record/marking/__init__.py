"""Marking by question and by mistake. `notes.read_notes` gives what a student is to be told."""
