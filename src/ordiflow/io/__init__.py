"""Reading users' files, and writing result files."""
