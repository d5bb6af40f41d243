"""One module for each file format: what OTIO's adapter needs before and after it runs."""
