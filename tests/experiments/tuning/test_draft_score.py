import json

from experiments.models import Experiment
from tests.support.cast import signed_in
from tests.support.runs import blocking, finished_run, import_rows, row

ROWS = [row(1, "bluebird", "block")]


def test_the_score_opens_on_the_dataset_of_the_run_that_led_to_it(developer, guardian, policy):
    first, later = (finished_run(guardian, import_rows(guardian, ROWS, name=name)) for name in "ab")
    panel = f"/console/policies/{policy.pk}/score/panel"
    chosen = [signed_in(developer).get(panel, query).context["chosen"] for query in ({"run": first.pk}, {})]
    assert chosen == [f"dataset:{run.version.dataset_id}" for run in (first, later)]


def test_a_developer_keeps_unsaved_rules_in_an_experiment(developer, guardian, policy):
    editor = {"view": "json", "source": json.dumps({"rules": blocking("bluebird")})}
    corpus = {"score_corpus": f"dataset:{import_rows(guardian, ROWS).dataset_id}"}
    score = f"/console/policies/{policy.pk}/score"
    assert "1 fixed, 0 broken" in signed_in(developer).post(score, editor | corpus).text
    assert not Experiment.objects.exists()
    kept = signed_in(developer).post(score, editor | corpus | {"as_run": "1"}).text
    assert "1 fixed, 0 broken" in kept and "is kept as a run" in kept and "Keep as a run" not in kept
    assert (Experiment.objects.get().draft, Experiment.objects.get().policies[0]["rules"]) == (
        True,
        blocking("bluebird"),
    )


def test_a_draft_without_rules_is_told_so_in_a_plain_sentence(developer, policy):
    typed = {"view": "json", "source": '{"rules": []}', "score_corpus": "builtin:pii_smoke"}
    assert (
        ">Add at least one rule"
        in signed_in(developer).post(f"/console/policies/{policy.pk}/score", typed).text
    )


def test_an_unfinished_rule_is_named_as_the_editor_names_it(developer, policy):
    rules = [*blocking("owl"), {"type": "keyword", "action": "block"}]
    typed = {"view": "json", "source": json.dumps({"rules": rules}), "score_corpus": "builtin:pii_smoke"}
    page = signed_in(developer).post(f"/console/policies/{policy.pk}/score", typed).text
    assert ">The score waits for rule 2. Keywords: This is required.<" in page


def test_a_draft_that_cannot_be_kept_still_shows_its_score(developer, policy):
    source = json.dumps({"rules": blocking("owl")})
    typed = {"view": "json", "source": source, "score_corpus": "builtin:pii_smoke", "as_run": "1"}
    page = signed_in(developer).post(f"/console/policies/{policy.pk}/score", typed).text
    assert "A run belongs to a Guardian" in page and "Scored on" in page
