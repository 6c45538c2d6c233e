"""What a person does to the record: marks, groups, dates, and publishing."""
