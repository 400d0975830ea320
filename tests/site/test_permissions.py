import pytest
from django.db import connection
from django.urls import get_resolver, resolve

from tests.site.routes import ANYONE, KEY, MEMBER, OUTSIDERS, SIGNED_IN, Route
from tests.site.visitor import ROUTES, Visitor, filled
from tests.site.world import LIVE_TEXT, World

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# The pass on PostgreSQL is about the queries, which these three run between them.
WALKERS = sorted(ANYONE) if connection.vendor == "sqlite" else ["admin", "key", "member"]
SECRETS = ("link_secret", "invitation_secret")


def patterns(entries, prefix=""):
    for entry in entries:
        route = prefix + str(entry.pattern).removeprefix("^")
        yield from patterns(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]


def pattern_of(route):
    return resolve(filled(route.address, dict.fromkeys(route.places, 1)).partition("?")[0]).route


def expected(route, who):
    if who in route.allowed:
        return route.personal if route.personal and who != "admin" else route.status or "through"
    if who not in SIGNED_IN or route.allowed == KEY:
        return 401 if route.is_api else "sign-in"
    return route.outsider if who in OUTSIDERS else 403


def test_every_url_pattern_has_an_entry():
    # Ninja's root only answers 404.
    assert set(patterns(get_resolver().url_patterns)) - set(map(pattern_of, ROUTES)) == {"api/"}


@pytest.mark.one_database
def test_a_method_without_an_entry_does_nothing(world):
    admin, listed = Visitor(world, "admin"), {(pattern_of(route), route.method) for route in ROUTES}
    wrong = []
    for pattern, route in {pattern_of(route): route for route in ROUTES}.items():
        # Django's and Ninja's own views answer other methods as they answer GET.
        lenient = route.allowed == ANYONE or pattern.startswith("admin/") or pattern in ("", "console/")
        for method in METHODS[:2] if lenient else METHODS:
            if (pattern, method) not in listed:
                answer = admin.send(Route(method, route.address, route.allowed))
                if answer.changed or (answer.status != 405 and not lenient) or any(answer.faults(route)):
                    wrong.append(f"{method} {route.address}: {answer.status}")
    assert not wrong, "\n".join(wrong)


def faults(route, who, answer, world):
    wanted = expected(route, who)
    if answer.outcome != wanted:
        yield f"{answer.outcome} instead of {wanted}"
    elif route.writes is not ... and answer.changed != (wanted == "through" and route.changes):
        yield "changed something" if answer.changed else "changed nothing"
    if who not in MEMBER | KEY and world.mark in answer.text and not set(route.places) & set(SECRETS):
        yield "shows the project to someone outside it"
    if who not in ("admin", "developer") and LIVE_TEXT in answer.text:
        yield "shows the text of a live call"
    yield from answer.faults(route)


@pytest.mark.parametrize("who", WALKERS)
def test_each_route_lets_in_exactly_those_in_the_table(world, who):
    visitor = Visitor(world, who)
    wrong = [f"{route}: {one}" for route in ROUTES for one in faults(route, who, visitor.send(route), world)]
    assert not wrong, "\n".join(wrong)


def test_a_developer_reads_the_text_of_live_calls(world):
    developer = Visitor(world, "developer")
    routes = [route for route in ROUTES if "{trace}" in route.address]
    assert [LIVE_TEXT in developer.send(route).text for route in routes] == [True, True]


@pytest.mark.one_database
def test_a_fragment_asked_for_when_signed_out_leaves_the_page_and_offers_to_sign_in(world):
    anonymous, headers = Visitor(world, "anonymous"), {"HX-Request": "true"}
    for route in ROUTES:
        if route.address.startswith("/console/") and route.allowed != ANYONE:
            answer = anonymous.send(route, headers)
            assert (answer.status, answer.headers["HX-Retarget"]) == (401, "#toasts"), route
            assert 'href="/accounts/sign-in?' in answer.text


@pytest.mark.parametrize("in_both", [False, True], ids=["in one project", "admin of both"])
def test_an_id_from_another_project_is_refused(world, in_both):
    theirs = World("theirs_alone")
    if in_both:
        theirs.project.memberships.create(user=world.admin, role="admin")
    admin, key, wrong = Visitor(world, "admin"), Visitor(world, "key"), []
    for route in ROUTES:
        places = [place for place in route.places if place not in (*SECRETS, "revision")]
        # A lone id in the path is the outsider's case.
        if (
            len(places) == 1
            and route.allowed != KEY
            and (in_both or places[0] in route.address.split("?")[0])
        ):
            continue
        for place in places:
            answer = (key if route.allowed == KEY else admin).send(route, **{place: theirs.ids[place]})
            refused = 400 <= answer.status < 500 or route.narrows
            if not refused or answer.changed or (theirs.mark in answer.text and not in_both):
                wrong.append(f"{route} with their {place}: {answer.status}")
    assert not wrong, "\n".join(wrong)
