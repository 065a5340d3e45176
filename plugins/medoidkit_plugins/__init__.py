"""The built-in families of data. Each arrives by entry point and uses public names only, as any plugin would.

The hooks import what they offer only when they are called, so that reading a file does not load Numba.
"""
