"""FilmGPT: its description, its tokens and its scores."""
