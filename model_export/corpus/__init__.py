"""Training material: shot tables, films and timelines, all as reels."""
