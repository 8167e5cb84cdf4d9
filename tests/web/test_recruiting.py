import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.studies import cli, write_csv
from tests.support.visitors import Visitor

PROLIFIC = {"source": "prolific", "codes": {"complete": "DONE1"}, "bonus_per_correct": 0.125}
CHECK = {"name": "check", "when": "comprehension", "text": "?", "options": ["wrong", "right"], "passing": [2]}


def arrive(study, who, source="PROLIFIC_PID"):
    return Visitor(study.app.test_client(), f"/?{source}={who}&STUDY_ID=s1&SESSION_ID=x1")


def test_coming_back_from_prolific_resumes_the_same_task(make_study, backend):
    study = make_study(recruiting=PROLIFIC, design={"participants": 1})
    second_tab = arrive(study, "5f1a")
    first = arrive(study, "5f1a").go_to("task", "Case 2")
    assert arrive(study, "5F1A").page.html == second_tab.send().html == first.page.html
    assert "https://app.prolific.com/submissions/complete?cc=DONE1" in first.finish().page.html
    assert study.count("participants") == 1


@pytest.mark.parametrize("who", ["", "{{%PROLIFIC_PID%}}", "=1+1", "<b>"])
def test_a_link_without_a_usable_id_is_turned_away(make_study, who):
    assert arrive(make_study(recruiting=PROLIFIC), who).page.exit == "no_id"


def test_every_exit_has_its_own_page_and_code(make_study):
    screen = {"name": "adult", "when": "before", "text": "?", "options": ["yes", "no"], "passing": [1]}
    study = make_study(recruiting=PROLIFIC, questions=[screen, CHECK], design={"participants": 2})
    pages = [
        arrive(study, "a").send(consent="no"),
        arrive(study, "b").go_to("before").send(**{"q-adult": "2"}),
    ]
    pages.append(arrive(study, "c").finish().page)
    leaver = arrive(study, "d").go_to("instructions")
    pages.append(leaver.post(f"{leaver.link}/erase", {"sure": "on"}))
    finisher, slow = arrive(study, "e").go_to("comprehension"), arrive(study, "f").go_to("instructions")
    finisher.send(**{"q-check": "2"})
    pages += [finisher.finish().page, arrive(study, "g").page]
    cli("close", study.folder)
    pages.append(slow.get())
    codes = json.loads(cli("status", study.folder, "--json"))["codes"]
    assert sorted(page.exit for page in pages) == sorted(codes) and len(set(codes.values())) == 7
    for page in pages:
        assert [name for name, code in codes.items() if f"cc={code}" in page.html] == [page.exit]


def test_comprehension_allows_two_tries_and_a_refresh_gives_no_third(make_study):
    study = make_study(questions=[CHECK])
    visitor = Visitor(study.app.test_client()).go_to("comprehension")
    first_try = visitor.page
    visitor.send()
    last_try = visitor.send(first_try)  # A double click.
    assert "your last try" in last_try.text and "The instructions text" in last_try.text
    assert visitor.send().exit == visitor.get().exit == "failed_comprehension"
    assert (
        visitor.send(last_try, **{"q-check": "2"}).exit
        == visitor.send(last_try, step="3").exit
        == "failed_comprehension"
    )
    other = Visitor(study.app.test_client()).go_to("comprehension", "two tries")
    other.send()
    assert other.send(**{"q-check": "2"}).step in ("intro", "task")


def test_signals_and_attention_checks_are_disclosed_and_only_flag(make_study):
    attention = {"name": "awake", "when": "attention", "type": "likert", "text": "Agree", "passing": [4]}
    study = make_study(questions=[attention], quality={"signals": True, "fast_seconds": 1000})
    visitor = Visitor(study.app.test_client())
    assert "count how often you paste" in visitor.page.text
    visitor.go_to("task").send(pastes="2", departures="3")
    assert visitor.finish().page.exit == "complete"
    (person,) = study.export("participants")
    assert (person["flags"], person["excluded"]) == ("fast; pasted; left page; attention", "0")


def test_signals_are_not_stored_unless_the_study_turns_them_on(make_study):
    study = make_study()
    Visitor(study.app.test_client()).go_to("task").send(pastes="2")
    assert study.export()[0]["pastes"] == ""


def test_bonuses_follow_accuracy_and_nobody_is_listed_twice(make_study, tmp_path):
    study = make_study(recruiting=PROLIFIC)
    arrive(study, "aaa").finish()
    arrive(study, "dropout").go_to("task", "Case 4")
    cli("bonus", study.folder, "--out", tmp_path / "one.csv")
    arrive(study, "bbb").finish()
    arrive(study, "all-wrong").finish()
    study.sql("UPDATE answers SET justified = flipped WHERE participant_id = 4")
    cli("bonus", study.folder, "--out", tmp_path / "two.csv", "--per-correct", 2)
    assert [(tmp_path / name).read_text() for name in ("one.csv", "two.csv")] == ["aaa,0.25\n", "bbb,4.00\n"]
    assert "Nobody new" in cli("bonus", study.folder, "--out", tmp_path / "three.csv")


def test_completions_are_compared_with_the_recruiters_list(make_study, tmp_path):
    study = make_study(recruiting=PROLIFIC)
    for who in ("007", "timedout", "unlisted"):
        arrive(study, who).finish()
    arrive(study, "halfway").go_to("task")
    rows = [
        ["007", "APPROVED"],
        ["timedout", "TIMED-OUT"],
        ["halfway", "AWAITING REVIEW"],
        ["ghost", "APPROVED"],
        ["left", "RETURNED"],
    ]
    listing = write_csv(tmp_path / "list.csv", [["Participant id", "Status"], *rows], delimiter=";")
    result = json.loads(cli("reconcile", study.folder, listing, "--json"))
    assert result["agreed"] == 1
    assert {d["recruiter_id"]: (d["ours"], d["theirs"]) for d in result["differences"]} == {
        "timedout": ("completed", "TIMED-OUT"),
        "halfway": ("active", "AWAITING REVIEW"),
        "ghost": ("never started", "APPROVED"),
        "unlisted": ("completed", "not listed"),
    }


def test_a_sona_code_alone_reopens_nothing(make_study):
    url = "http://127.0.0.1:1/webstudy_credit.aspx?experiment_id=7&credit_token=abc&survey_code=XXXX"
    study = make_study(recruiting={"source": "sona", "sona_url": url})
    guesser = arrive(study, "4821", "survey_code")
    owner = arrive(study, "4821", "survey_code").go_to("task")
    assert guesser.send().exit == arrive(study, "4821", "survey_code").page.exit == "code_in_use"
    assert Visitor(owner.client, "/?survey_code=4821").link == owner.link
    assert "credit_token" not in owner.page.html
    assert "credit_token=abc&amp;survey_code=4821" in owner.finish().page.html


def test_sona_credit_from_the_server_hides_the_token_and_can_be_retried(make_study):
    asked = []

    class MockSona(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if len(asked) > 1 else 503)
            self.end_headers()
            self.wfile.write(b"<a:Result><a:credit_status>G</a:credit_status></a:Result>")

    with HTTPServer(("127.0.0.1", 0), MockSona) as sona:
        threading.Thread(target=sona.serve_forever, daemon=True).start()
        path = "/services/SonaAPI.svc/WebstudyCredit?experiment_id=7&credit_token=hush&survey_code="
        study = make_study(
            recruiting={"source": "sona", "sona_url": f"http://127.0.0.1:{sona.server_port}{path}XXXX"}
        )
        visitor = arrive(study, "4821", "survey_code").go_to("task")
        visitor.post(f"{visitor.link}/credit", {})
        assert asked == [] and "not confirmed your credit" in visitor.finish().page.text
        pages = [visitor.post(f"{visitor.link}/credit", {}) for _ in range(2)]
        sona.shutdown()
    assert asked == [f"{path}4821"] * 2
    assert "credit has been granted" in pages[1].text and "hush" not in pages[1].html
    study.export()
    assert "hush" not in (study.folder / "export" / "study.json").read_text("utf-8")
