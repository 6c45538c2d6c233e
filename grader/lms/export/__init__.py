"""From the record to a spreadsheet or an LMS's sheet."""
