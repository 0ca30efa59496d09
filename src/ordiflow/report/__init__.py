"""Results in, HTML and PDF reports out. Nothing is computed here."""
