"""What a person should see or settle about a graded submission: flags and holds."""
