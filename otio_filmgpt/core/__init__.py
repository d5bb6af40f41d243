"""Time, the edit, errors, safe files and the cache: what every other folder builds on."""
