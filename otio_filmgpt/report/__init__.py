"""The page and the preview that show a cut."""
