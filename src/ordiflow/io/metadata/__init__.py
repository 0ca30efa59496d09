"""What describes the samples and features, joined to the table by id."""
