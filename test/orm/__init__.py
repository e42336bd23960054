"""Idioms of Django and SQLAlchemy, run through the ORMs themselves."""
