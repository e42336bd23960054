"""How Django's users ask whether a row exists."""

from functools import partial
from typing import Any

import pgsession
from django.db import connection, transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, Subquery

from . import check
from .django_models import Customer, Order, Payment, Signup

customers = Customer.objects
sent = Order.objects.filter(status="sent")
buyers = customers.filter(orders__status="sent")
signed_up = Signup.objects.filter(email=OuterRef("email"))
strangers = customers.exclude(email__in=Signup.objects.values("email"))
with_count = customers.annotate(n=Count("orders"))
own_orders = Order.objects.filter(customer=OuterRef("customer"))

QUERY_SETS = [
    ("exclude(x__in=...)", check.NOT_IN, strangers),
    ("exclude(nullable__in=...)", check.NOT_IN, Payment.objects.exclude(order__in=sent)),
    ("filter(many__x=...).distinct()", check.DISTINCT, buyers.distinct()),
    ("a page of distinct()", check.DISTINCT, buyers.distinct().order_by("name")[:25]),
    (
        "Q(a__x=...) | Q(b__y=...) with distinct()",
        check.DISTINCT,
        customers.filter(Q(orders__status="refunded") | Q(reviews__rating=1)).distinct(),
    ),
    ("filter(many__isnull=True)", check.LEFT_JOIN, customers.filter(orders__isnull=True)),
    ("Count() compared with = 0", check.HAVING, with_count.filter(n=0)),
    ("Count() compared with > 0", check.HAVING, customers.alias(n=Count("orders")).filter(n__gt=0)),
    ("filter(x__in=a joined query set)", check.IN_SUBQUERY, sent.filter(customer__in=buyers)),
    ("filter(Exists())", check.JOIN, customers.filter(Exists(signed_up))),
    ("filter(~Exists())", check.JOIN, customers.filter(~Exists(signed_up))),
    ("exclude(many__x=...)", check.JOIN, customers.exclude(orders__status="refunded")),
    (
        "Exists() with x__gt=OuterRef()",
        check.SUMMARY,
        Order.objects.filter(~Exists(own_orders.filter(total__gt=OuterRef("total")))),
    ),
    (
        "Exists() with exclude(x=OuterRef())",
        check.SUMMARY,
        Order.objects.filter(Exists(own_orders.exclude(status=OuterRef("status")))),
    ),
    (
        "annotate(Exists())",
        check.LOOKUP,
        customers.annotate(again=Exists(signed_up.filter(day__gt=OuterRef("id")))),
    ),
    (
        "annotate(Subquery(...[:1]))",
        check.LOOKUP,
        customers.annotate(day=Subquery(signed_up.order_by("-day").values("day")[:1])),
    ),
    (
        "difference()",
        check.SET_OPERATION,
        customers.values("id").difference(sent.values("customer")),
    ),
    (
        "intersection()",
        check.SET_OPERATION,
        customers.values("id").intersection(sent.values("customer")),
    ),
]


def fetch(rows: Any) -> list[Any]:
    return [
        row if isinstance(row, dict) else {k: v for k, v in vars(row).items() if k != "_state"}
        for row in rows
    ]


def fetch_anew(query_set: Any) -> list[Any]:
    """A query set keeps its rows, but a copy of it has none."""
    return fetch(query_set.all())


def iterate_in_transaction() -> list[Any]:
    with transaction.atomic():
        return fetch(buyers.distinct().iterator(chunk_size=50))


def check_all() -> None:
    connection.ensure_connection()
    checker = check.Checker("Django", pgsession.Session(connection.connection))

    for name, feature, query_set in QUERY_SETS:
        checker.check(name, feature, partial(fetch_anew, query_set))

    checker.check("distinct().count()", check.DISTINCT, lambda: [buyers.distinct().count()])
    checker.check(
        "aggregate(Count(distinct=True), Max())",
        check.DISTINCT,
        lambda: [buyers.aggregate(Count("id", distinct=True), Max("name"))],
    )
    by_name = strangers.order_by("name")
    checker.check("iterator()", check.NOT_IN, lambda: fetch(by_name.iterator(chunk_size=50)))
    checker.check("iterator() in atomic()", check.DISTINCT, iterate_in_transaction)
