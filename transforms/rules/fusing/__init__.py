"""Makes the rule that fuses an op out of its decomposition."""
