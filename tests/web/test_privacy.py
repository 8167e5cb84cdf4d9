import json
from hashlib import sha256

from tests.support.studies import cli
from tests.support.visitors import Network, Visitor


def stored_bytes(study):
    return b"".join(path.read_bytes() for path in study.folder.glob("study.db*"))


def test_consent_is_recorded_and_addresses_and_recruiter_ids_stay_out(make_study):
    study = make_study(recruiting={"source": "prolific"})
    client = study.app.test_client()
    client.environ_base["REMOTE_ADDR"] = "203.0.113.77"
    visitor = Visitor(client, "/?PROLIFIC_PID=5f1aa0c3").finish()
    assert study.export("recruiter_ids", "--recruiter-ids")[0]["recruiter_id"] == "5f1aa0c3"
    (person,) = study.export("participants")
    assert person["consent_version"] == "en-" + sha256(b"The consent text in en.").hexdigest()[:12]
    assert person["consented_at"].endswith("+00:00") and b"203.0.113.77" not in stored_bytes(study)
    exported = b"".join(path.read_bytes() for path in (study.folder / "export").iterdir())
    assert not any(secret.encode() in exported for secret in ("5f1aa0c3", visitor.link[3:], study.secret))


def test_a_participant_downloads_and_erases_their_data_even_after_the_study(make_study, backend):
    study = make_study(recruiting={"source": "prolific"})
    other = Visitor(study.app.test_client(), "/?PROLIFIC_PID=stays").finish()
    visitor = Visitor(study.app.test_client(), "/?PROLIFIC_PID=5f1aa0c3").go_to("task", "Check this group")
    visitor.claim(comment="my-own-words")
    visitor.send(comment="my-own-words")
    link = visitor.finish().link
    cli("close", study.folder)
    data = visitor.client.get(f"{link}/data.json").json
    assert (len(data["answers"]), len(data["claims"]), data["recruiter"][0]["id"]) == (4, 1, "5f1aa0c3")
    assert "my-own-words" in [answer["comment"] for answer in data["answers"]]
    assert visitor.post(f"{link}/erase", {}).exit is None and study.count("answers") == 8
    assert visitor.post(f"{link}/erase", {"sure": "on"}).exit == "erased"
    assert visitor.get(link).status == 404 and other.get().exit == "complete"
    assert (study.count("answers"), study.count("events")) == (4, 0)
    assert b"my-own-words" not in stored_bytes(study) and b"5f1aa0c3" not in stored_bytes(study)
    assert [person["status"] for person in study.export("participants")] == ["completed", "erased"]
    assert visitor.get("/?PROLIFIC_PID=5f1aa0c3").exit == "erased"


def test_the_researcher_can_do_both_for_them(make_study):
    study = make_study(recruiting={"source": "prolific"})
    visitor = Visitor(study.app.test_client(), "/?PROLIFIC_PID=abc").finish()
    records = [
        cli("participant", study.folder, who) for who in ("P0001", "abc", f"https://x.example{visitor.link}")
    ]
    assert len(set(records)) == 1 and len(json.loads(records[0])["answers"]) == 4
    assert "no participant" in cli("participant", study.folder, "P0002", fails=True)
    cli("participant", study.folder, "abc", "--erase", "--yes")
    assert study.export() == []


def test_a_servers_log_holds_no_token_secret_or_answer(make_study, serve):
    study = make_study()
    visitor = Visitor(Network(serve(study.folder))).go_to("task")
    assert json.loads(visitor.client.get("/health").data) == {"status": "ok", "study": "open"}
    study.sql("DROP TABLE answers")
    assert visitor.send(comment="my-own-words").status == 503
    study.sql("UPDATE participants SET step = 99")
    assert visitor.get().status == 500
    study.sql("DROP TABLE study")
    assert visitor.client.get("/health").status_code == 503
    log = (study.folder.parent / "server.log").read_text()
    assert "no such table: answers" in log and "IndexError" in log
    assert visitor.link[3:] not in log and "my-own-words" not in log and "contestlab secret" in log
