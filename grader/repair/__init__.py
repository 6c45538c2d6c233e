"""Read a submission, and mend it so that it lines up with the release."""
