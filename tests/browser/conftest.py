import pytest
from axe_playwright_python.sync_playwright import Axe

WCAG_22_AA = {"runOnly": {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}}


@pytest.fixture
def open_page(chromium):
    """A page that fails the test on a script error, a policy violation or a request to another site."""
    contexts, faults = [], []

    def watch_console(message):
        if message.type == "error" and "status of 4" not in message.text:
            faults.append(message.text)

    def watch_request(request):
        if not request.url.startswith(("http://127.0.0.1", "data:", "blob:", "file:")):
            faults.append(request.url)

    def new_page(width=1200, **options):
        contexts.append(context := chromium.new_context(viewport={"width": width, "height": 800}, **options))
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", watch_console)
        page.on("request", watch_request)
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def accessible():
    """No WCAG 2.2 AA violation, and nothing that sticks out sideways."""

    def check(page):
        violations = Axe().run(page, options=WCAG_22_AA).response["violations"]
        assert [(found["id"], [node["html"] for node in found["nodes"]]) for found in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check
