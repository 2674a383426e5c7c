"""The Python API. Each function imports what it needs when called, so `--help` stays quick."""
