"""From a config to a plan of jobs, and what each job does."""
