"""From an LMS's download to `submitted/`."""
