"""Prolific's and SONA's ends of a visit: the id that comes in, and the way back."""

import re
from collections.abc import Mapping
from http.client import HTTPException
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import urlopen

from contestlab.store.enrolment import Recruited
from contestlab.store.lifecycle import Header
from contestlab.study.sections import Recruiting

PARAMETERS = {"link": (), "prolific": ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"), "sona": ("survey_code",)}
_ID = {"prolific": re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}"), "sona": re.compile(r"[0-9]{1,10}")}
_GRANTED = re.compile(rb"<(?:\w+:)?credit_status>\s*G\s*<")


def recruited(recruiting: Recruiting, study: Header, query: Mapping[str, str]) -> Recruited | None:
    """None without a usable id, as when the recruiter's placeholder wasn't filled in."""
    given = (query.get(name, "").strip() for name in PARAMETERS[recruiting.source])
    ids = [text if _ID[recruiting.source].fullmatch(text) else None for text in given]
    if not ids or not ids[0]:
        return None
    return Recruited(study.recruit_digest(ids[0]), ids[0], *ids[1:])


def entry_link(recruiting: Recruiting, root: str) -> str:
    """What the researcher pastes into the recruiter's form."""
    if recruiting.source == "prolific":
        return root + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in PARAMETERS["prolific"])
    return root + ("?survey_code=%SURVEY_CODE%" if recruiting.source == "sona" else "")


def prolific_return(code: str) -> str:
    return f"https://app.prolific.com/submissions/complete?cc={code}"


def sona_link(recruiting: Recruiting, survey_code: str) -> str:
    address = urlsplit(recruiting.sona_url or "")
    query = dict(parse_qsl(address.query)) | {"survey_code": survey_code}
    return address._replace(query=urlencode(query)).geturl()


def sona_credits_by_server(recruiting: Recruiting) -> bool:
    """Then the link, which holds the credit token, never reaches a browser."""
    return recruiting.source == "sona" and "sonaapi.svc" in (recruiting.sona_url or "").lower()


def ask_sona_for_credit(recruiting: Recruiting, survey_code: str) -> bool:
    try:
        with urlopen(sona_link(recruiting, survey_code), timeout=5) as reply:
            return bool(_GRANTED.search(reply.read(65_536)))
    except (OSError, HTTPException):
        return False
