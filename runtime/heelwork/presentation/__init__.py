"""Where a session stands, as doors and tools read it. It presents the engine's result, and changes nothing."""
