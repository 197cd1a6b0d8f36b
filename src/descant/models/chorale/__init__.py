"""Four-part harmony in the manner of Bach: a network that proposes, and a search with rules."""
