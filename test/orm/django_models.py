"""The tables of schema.sql, for Django."""

import os

import django
from django.conf import settings
from django.db import models

settings.configure(
    DATABASES={
        "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
    },
    INSTALLED_APPS=["orm"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
)
django.setup()


class Customer(models.Model):
    name = models.CharField(max_length=100)
    email = models.EmailField()
    active = models.BooleanField()

    class Meta:
        db_table = "customers"


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.DO_NOTHING, related_name="orders")
    status = models.CharField(max_length=20)
    total = models.IntegerField()

    class Meta:
        db_table = "orders"


class Review(models.Model):
    customer = models.ForeignKey(Customer, models.DO_NOTHING, related_name="reviews")
    rating = models.IntegerField()

    class Meta:
        db_table = "reviews"


class Payment(models.Model):
    order = models.ForeignKey(Order, models.DO_NOTHING, null=True, related_name="payments")

    class Meta:
        db_table = "payments"


class Signup(models.Model):
    email = models.EmailField()
    day = models.IntegerField()

    class Meta:
        db_table = "signups"
