"""Puts every statement of the tests into every surrounding, and compares it with stock."""
