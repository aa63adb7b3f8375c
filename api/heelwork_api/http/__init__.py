"""The HTTP server: its app and routes, who may call them, and how it is started."""
