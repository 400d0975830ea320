import pytest

from tests.site.visitor import ROUTES, Visitor
from tests.site.world import World


def counts(world):
    admin = Visitor(world, "admin")
    return {str(route): admin.send(route).queries for route in ROUTES if route.method == "GET"}


@pytest.mark.one_database
def test_no_page_or_list_makes_more_queries_for_more_rows(world):
    few, many = counts(world), counts(World("larger", size=3))
    assert {route: (few[route], many[route]) for route in few if many[route] > few[route]} == {}
