"""Charts of how many axes to keep, what they mean, and which samples stand out."""
