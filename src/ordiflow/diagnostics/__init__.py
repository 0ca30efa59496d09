"""How many axes to read, how far to trust them, and which samples stand apart."""
