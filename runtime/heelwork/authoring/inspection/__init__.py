"""What the engine made of a live conversation, for the studio: its path, its values and its turns."""
