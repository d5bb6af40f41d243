"""The engine's side of the Resolve menu."""
