"""What runs inside DaVinci Resolve: the standard library only, on Python 3.6 and later.

These modules make the calls to Resolve. The engine, in its own process, does the rest and asks for them.
"""
