"""The async shell around the engine: races, leases, retries, idempotency keys and the inbox. Start at `runtime`."""
