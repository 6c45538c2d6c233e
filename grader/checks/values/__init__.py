"""Values as plain data, which is the only form in which they leave a process."""
