"""The Model Context Protocol server, which lends the library to a model elsewhere."""
