"""The HTTP routes. Each module adds its own with `add_routes(app, server)`."""
