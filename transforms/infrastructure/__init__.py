"""What passes are made from, and how they are found and run."""
