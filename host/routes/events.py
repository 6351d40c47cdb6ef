"""What a delivery is about, as its sender names it. No I/O."""

MAX_EVENT_CHARS = 200
# The X-Gitlab-Event that comes with each `object_kind`. A confidential issue or note has that word in front.
GITLAB_EVENTS = {
    "push": "Push Hook",
    "tag_push": "Tag Push Hook",
    "issue": "Issue Hook",
    "work_item": "Issue Hook",
    "note": "Note Hook",
    "merge_request": "Merge Request Hook",
    "wiki_page": "Wiki Page Hook",
    "pipeline": "Pipeline Hook",
    "build": "Job Hook",
    "deployment": "Deployment Hook",
    "feature_flag": "Feature Flag Hook",
    "release": "Release Hook",
    "emoji": "Emoji Hook",
}


def in_payload(payload: object) -> str:
    return _first(payload, "event_type", "type")


def in_gitlab_payload(payload: object) -> str:
    """GitLab's second name for an event, such as `push` for `Push Hook`. A system hook has only `event_name`."""
    return _first(payload, "object_kind", "event_name") and _first(payload, "event_type", "object_kind", "event_name")


def gitlab_header(payload: object) -> str:
    """The X-Gitlab-Event that belongs to this payload, if that is known."""
    header = GITLAB_EVENTS.get(_first(payload, "object_kind"), "")
    return f"Confidential {header}" if header and in_payload(payload).startswith("confidential_") else header


def contradicts_gitlab_payload(header: str, payload: object) -> bool:
    named, due = (name.removeprefix("Confidential ") for name in (header, gitlab_header(payload)))
    return bool(due) and named != due and named in GITLAB_EVENTS.values()


def is_test_push(event: str, payload: object) -> bool:
    """Gitea and Forgejo test a webhook with a push from a commit to itself, which no real push is."""
    return event == "push" and _first(payload, "before") == _first(payload, "after") != ""


def _first(payload: object, *fields: str) -> str:
    names = map(payload.get, fields) if isinstance(payload, dict) else ()
    return next((name[:MAX_EVENT_CHARS] for name in names if isinstance(name, str) and name and name.isprintable()), "")
