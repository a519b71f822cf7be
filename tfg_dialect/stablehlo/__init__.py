"""The part of StableHLO that lowerings need: its ops in IRDL, and functions that build them."""
