"""What can be known of a module without running it."""
