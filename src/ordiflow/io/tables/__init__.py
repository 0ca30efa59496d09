"""The table of a study, from each format to one form."""
