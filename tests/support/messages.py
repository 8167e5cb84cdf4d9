"""The messages that participants can see, found in the source."""

from pathlib import Path

from babel.messages.extract import extract_from_dir

import contestlab


def messages():
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    found = extract_from_dir(Path(contestlab.__file__).parent, methods, {"**.html": {"silent": "false"}})
    return list(dict.fromkeys(message for _, _, message, _, _ in found))
