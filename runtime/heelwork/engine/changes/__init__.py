"""Changes the facts of a session: applies an edit, makes it final, or takes it back."""
