"""The one search that chooses shots for every job, with its constraints and terms."""
