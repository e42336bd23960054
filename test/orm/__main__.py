"""Prints "ok" or "not ok" for each idiom; see the suite beside this file."""

from . import django_idioms, sqlalchemy_idioms

django_idioms.check_all()
sqlalchemy_idioms.check_all()
