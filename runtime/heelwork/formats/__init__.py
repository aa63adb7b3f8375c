"""What is generated from a flow or a session: tool definitions, manifests, views and A2UI."""
