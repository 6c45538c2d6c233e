"""Pages and forms. Each is a function from a `Request` to a `Response`, run in a thread."""
