"""Profiles: the token layout, network and way of choosing shots, as data."""
