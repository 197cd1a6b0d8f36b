"""The critic: what style a piece sounds like, and how far it is from spoiled music."""
