"""Job files, and running many of them unattended."""
