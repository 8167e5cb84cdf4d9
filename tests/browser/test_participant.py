import json

from playwright.sync_api import expect

from tests.browser.acting import go_to, move_on, step_of, try_a_claim
from tests.support.studies import Study, cli


def test_the_papers_study_with_all_five_kinds_of_help_is_accessible_throughout(
    paper, serve, open_page, accessible
):
    page = open_page(360)
    page.goto(serve(paper.folder))
    while step := step_of(page):
        if step == "task":
            page.get_by_label("Anything to add?").fill("Typed first")
            try_a_claim(page)
        accessible(page)
        move_on(page)
    accessible(page)
    page.get_by_role("link", name="Your data").click()
    accessible(page)
    trials = paper.export()
    claims = {"absolute": "1", "relative": "1", "counterfactual": "", "neighbours": "", "none": ""}
    assert sorted((t["condition"], t["claims"], t["comment"]) for t in trials) == sorted(
        (name, count, "Typed first") for name, count in [*claims.items()] * 2
    )


def test_the_french_study_on_a_phone_without_cookies_or_javascript(tmp_path, serve, chromium):
    cli("init", tmp_path / "study", "--preset", "compas")
    profile = tmp_path / "profile"
    (profile / "Default").mkdir(parents=True)
    blocked = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (profile / "Default" / "Preferences").write_text(json.dumps(blocked))
    with (
        Study(tmp_path / "study") as study,
        chromium.browser_type.launch_persistent_context(
            profile,
            executable_path=chromium.program,
            java_script_enabled=False,
            locale="fr-FR",
            viewport={"width": 360, "height": 740},
        ) as context,
    ):
        page, read = context.new_page(), ""
        page.goto(serve(study.launch().folder) + "/?PROLIFIC_PID=5f1a")
        while step := step_of(page):
            if step == "task":
                page.get_by_label("Quelque chose à ajouter").fill("Ça dépend…")
                try_a_claim(page)
            assert page.locator("html").get_attribute("lang") == "fr"
            assert page.locator("body").bounding_box()["width"] <= 360
            read += page.locator("body").inner_text()
            move_on(page)
        expect(page.get_by_role("link", name="Revenir sur Prolific")).to_be_visible()
        assert context.cookies() == []
        assert "ont récidivé" in read and not any(f" {word} " in read for word in ("the", "of", "and"))
        assert [trial["comment"] for trial in study.export()] == ["Ça dépend…"] * 10


def test_keyboard_reload_back_and_double_click(make_study, serve, open_page, accessible):
    study, page = (
        make_study(conditions={"c": {"assistance": "absolute"}}, quality={"signals": True}),
        open_page(),
    )
    page.goto(serve(study.folder))
    go_to(page, "task")
    page.get_by_label("Anything to add?").fill("kept")
    page.reload()
    expect(page.get_by_label("Anything to add?")).to_have_value("kept")
    page.get_by_role("button", name="Suggest").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_be_focused()
    page.evaluate("dispatchEvent(new Event('paste'))")
    for key in ("Tab", "ArrowDown", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Case 2 of 4")
    page.go_back()
    page.reload()
    expect(page.locator("h1")).to_have_text("Case 2 of 4")
    page.evaluate("document.forms.step.noValidate = true")
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_role("alert")).to_contain_text("Please choose how sure")
    accessible(page)
    page.get_by_label("Yes, justified").check()
    page.get_by_label("Certain").check()
    page.get_by_role("button", name="Save and continue").dblclick()
    expect(page.locator("h1")).to_have_text("Case 3 of 4")
    answers = [(t["said_justified"], t["confidence"], t["comment"], t["pastes"]) for t in study.export()]
    assert answers == [("0", "2", "kept", "1"), ("1", "5", "", "0")]


def test_the_rule_condition_and_questionnaires(make_study, serve, open_page, accessible):
    questions = [
        {"name": kind, "when": "before", "type": kind, "text": "Well?", "required": False}
        for kind in ("likert", "number", "text")
    ]
    study, page = make_study(conditions={"rule": {"assistance": "rule"}}, questions=questions), open_page(360)
    page.goto(serve(study.folder))
    go_to(page, "before")
    accessible(page)
    go_to(page, "task")
    while step_of(page):
        expect(page.locator("#help")).to_contain_text("The system always decides")
        expect(page.locator("#help mark").first).to_contain_text("Not met: this case has")
        accessible(page)
        move_on(page)
    assert sorted(trial["flipped"] for trial in study.export()) == ["0", "0", "1", "1"]
