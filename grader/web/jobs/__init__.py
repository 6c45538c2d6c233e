"""Work that runs notebooks or takes an assignment's lock, in processes beside the server."""
