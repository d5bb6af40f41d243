"""A strict stand-in for DaVinci Resolve's scripting API, with the traps that its users report.

It shares no code with the product, and runs on Python 3.6 as the menu scripts do.
"""
