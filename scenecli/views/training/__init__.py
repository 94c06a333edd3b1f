"""What train, extract and methods print."""
