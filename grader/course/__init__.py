"""The course on disk: configuration, folders, gradebook, roster and deadlines."""
