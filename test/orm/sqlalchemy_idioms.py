"""How SQLAlchemy's users ask whether a row exists."""

from functools import partial
from typing import Any

import pgsession
from sqlalchemy import ForeignKey, create_engine, delete, func, or_, select, update
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, aliased, mapped_column, relationship

from . import check


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class Order(Base):
    __tablename__ = "orders"
    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"))
    status: Mapped[str]
    total: Mapped[int]


class Review(Base):
    __tablename__ = "reviews"
    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"))
    rating: Mapped[int]


class Customer(Base):
    __tablename__ = "customers"
    name: Mapped[str]
    email: Mapped[str]
    active: Mapped[bool]
    orders: Mapped[list[Order]] = relationship()
    reviews: Mapped[list[Review]] = relationship()


class Signup(Base):
    __tablename__ = "signups"
    email: Mapped[str]
    day: Mapped[int]


customers = select(Customer.id, Customer.name)
order_count = select(func.count(Order.id)).where(Order.customer_id == Customer.id).scalar_subquery()
strangers = customers.where(Customer.email.not_in(select(Signup.email)))
other = aliased(Order)
later = aliased(Signup)

STATEMENTS = [
    ("not_in(select())", check.NOT_IN, strangers),
    (
        "not_in() with yield_per",
        check.NOT_IN,
        strangers.order_by(Customer.name).execution_options(yield_per=50),
    ),
    ("any()", check.JOIN, customers.where(Customer.orders.any(Order.status == "refunded"))),
    ("~any()", check.JOIN, customers.where(~Customer.orders.any())),
    ("join().distinct()", check.DISTINCT, customers.join(Customer.orders).distinct()),
    (
        "count(distinct()) over join()",
        check.DISTINCT,
        select(func.count(Customer.id.distinct())).join(Customer.orders).where(Order.total > 500),
    ),
    (
        "outerjoin() twice, or_() and distinct()",
        check.DISTINCT,
        customers.outerjoin(Customer.orders)
        .outerjoin(Customer.reviews)
        .where(or_(Order.status == "refunded", Review.rating == 1))
        .distinct(),
    ),
    (
        "outerjoin() and is_(None)",
        check.LEFT_JOIN,
        customers.outerjoin(Customer.orders).where(Order.id.is_(None)),
    ),
    (
        "having(count() == 0)",
        check.HAVING,
        customers.outerjoin(Customer.orders)
        .group_by(Customer.id)
        .having(func.count(Order.id) == 0),
    ),
    ("a scalar count > 0", check.SCALAR, customers.where(order_count > 0)),
    ("a scalar count == 0", check.SCALAR, customers.where(order_count == 0)),
    (
        "a scalar max()",
        check.LOOKUP,
        customers.add_columns(
            select(func.max(Signup.day)).where(Signup.email == Customer.email).scalar_subquery()
        ),
    ),
    (
        "aliased() with !=",
        check.SELF_JOIN,
        select(Order.customer_id)
        .where(other.customer_id == Order.customer_id, other.status != Order.status)
        .distinct(),
    ),
    ("except_()", check.SET_OPERATION, select(Customer.id).except_(select(Order.customer_id))),
    (
        "update() with a second table",
        check.UPDATE_FROM,
        update(Customer)
        .where(Order.customer_id == Customer.id, Order.status == "refunded")
        .values(active=False)
        .returning(Customer.id, Customer.active),
    ),
    (
        "delete() with a second table",
        check.DELETE_USING,
        delete(Signup)
        .where(later.email == Signup.email, later.day > Signup.day)
        .returning(Signup.id),
    ),
]


def check_all() -> None:
    with create_engine("postgresql+psycopg://").connect() as connection:

        def fetch(statement: Any) -> list[Any]:
            # Closing the session rolls a write back.
            with Session(connection) as session:
                return list(session.execute(statement))

        driver: Any = connection.connection.driver_connection
        checker = check.Checker("SQLAlchemy", pgsession.Session(driver))
        for name, feature, statement in STATEMENTS:
            checker.check(name, feature, partial(fetch, statement))
