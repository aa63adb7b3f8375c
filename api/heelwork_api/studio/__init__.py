"""`heelwork serve --dev`: what the engine made of a conversation, beside the chat. Nothing here loads without it."""
