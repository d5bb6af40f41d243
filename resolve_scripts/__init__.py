"""DaVinci Resolve Workspace scripts."""
