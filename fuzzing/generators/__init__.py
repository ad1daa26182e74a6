"""The random program generator. `programs.py` is its entry point."""
