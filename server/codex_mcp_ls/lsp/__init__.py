"""The language server: decode, call, encode."""
