"""What a route's templates and conditions make of JSON, null above all."""

import pytest
from jinja2.defaults import DEFAULT_FILTERS

from host.base.errors import Invalid
from host.routes.templates import Template, TemplateCondition

ISSUE = {
    "body": None,
    "title": "修复 <b>",
    "number": 7,
    "draft": False,
    "user": {"login": "ann", "admin": True, "email": None},
    "labels": [{"name": "bug", "weight": None}, {"name": None, "weight": 2}, {"name": "ui", "weight": 3}],
    "cells": ["a", None, True],
    "rows": [[None], None],
}
ARGUMENTS = {"attr": "'a'", "batch": "2", "slice": "2", "replace": "'a', 'b'", "groupby": "'a'", "map": "'upper'"}
NOT_EMPTY = {"tojson": "null", "list": "[]", "float": "0.0"}
NOT_EMPTY |= dict.fromkeys(("int", "length", "count", "wordcount", "sum"), "0")


def render(source, payload=ISSUE):
    return Template("template", source).render({"payload": payload})


@pytest.mark.parametrize("field", ["payload.body", "payload.absent", "payload.body.absent", "payload.get('absent')"])
def test_null_and_missing_are_empty_through_every_filter(field):
    made = {name: render(f"{{{{ {field} | {name}({ARGUMENTS.get(name, '')}) }}}}") for name in DEFAULT_FILTERS}
    assert {name: text for name, text in made.items() if text} == NOT_EMPTY


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("payload.body | truncate(2000)", ""),
        ("'Body: ' ~ payload.body ~ payload['body'] ~ none ~ '.'", "Body: ."),
        ("'Body: ' + payload.body + payload.absent + '.'", "Body: ."),
        ("payload.body + payload.cells[:1]", '["a"]'),
        ("[payload.body + 1, 2 * payload.body, -payload.body, 7 % payload.body] | join", ""),
        ("payload.body[:20] ~ payload.body.strip() ~ payload.body.user.login ~ payload.body.title", ""),
        ("payload.cells | join('/')", "a//true"),
        ("'/'.join(payload.cells)", "a//true"),
        ("payload.cells | map('upper') | join('/')", "A//TRUE"),
        ("payload.labels | join('/', attribute='name')", "bug//ui"),
        ("payload.labels | map(attribute='name') | select | join('/')", "bug/ui"),
        ("payload.labels | rejectattr('weight', 'none') | list | length", "2"),
        ("payload.labels | sum(attribute='weight')", "5"),
        ("(payload.labels | max(attribute='weight')).name", "ui"),
        ("payload.labels | map(attribute='weight') | min", "2"),
        ("payload.title | replace('<b>', payload.body) ~ payload.title.replace('修复', payload.body)", "修复  <b>"),
        ("'%s|%.1f|%03d|%s|100%%' | format(payload.body, payload.body, 7, payload.draft)", "||007|false|100%"),
        ("'%(login)s:%(email)s:%(admin)s' % payload.user", "ann::true"),
        ("'{}|{:.1f}|{:03}|{u[admin]}'.format(payload.body, payload.body, 7, u=payload.user)", "||007|true"),
        ("payload.body | default('none given')", "none given"),
        ("payload.body | trim | truncate(20) | default('none given')", "none given"),
        ("payload.body | int(5) ~ payload.absent | float(1.5)", "51.5"),
        ("payload.draft | default('unknown') ~ payload.user.email | d('-')", "false-"),
        ("payload.body or 'none given'", "none given"),
        ("payload.user | tojson", '{"admin": true, "email": null, "login": "ann"}'),
        (
            "{'body': payload.body, 'labels': payload.labels | map(attribute='name')} | tojson",
            '{"body": null, "labels": ["bug", null, "ui"]}',
        ),
        ("'\"a\": ' + '修复' | tojson", '"a": "修复"'),
        ("payload.draft", "false"),
        ("payload.number > 1", "true"),
        ("payload.number % 4 + 1", "4"),
        ("'Cells: ' ~ payload.cells", 'Cells: ["a", null, true]'),
        ("payload.user | truncate(20, true, '…')", '{"login": "ann", "a…'),
        ("payload.labels | map(attribute='name')", '["bug", null, "ui"]'),
        ("payload.user.keys()", '["login", "admin", "email"]'),
        ("payload.items ~ payload['values'] ~ payload.user.login.title ~ payload.title.format", ""),
        ("payload.items[0].name.upper()", ""),
        ("payload.items | default('no items') ~ payload.user.login.title()", "no itemsAnn"),
    ],
)
def test_expression_is_written_as_json_means_it(expression, text):
    assert render("{{ " + expression + " }}") == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{% for line in payload.body %}{{ line }}{% else %}nothing{% endfor %}", "nothing"),
        ("{% for item in payload.items %}{{ item }}{% else %}nothing{% endfor %}", "nothing"),
        ("{% for row in payload.rows %}<{% for cell in row %}({{ cell + '!' }}){% endfor %}>{% endfor %}", "<(!)><>"),
        (
            "{% for key, value in payload.user.items() %}{{ key ~ '=' ~ value | trim }} {% endfor %}",
            "login=ann admin=true email= ",
        ),
        ("{% for cell in payload.cells %}{{ loop.index }}{{ loop.cycle('+', '-') }}{% endfor %}", "1+2-3+"),
        ("{% set body = payload.body %}{% if body %}some{% elif body is none %}null{% endif %}", "null"),
        ("{% set n = namespace(text=none) %}{% set n.text = n.text ~ 'a' %}{{ n.text }}", "a"),
        ("{% macro quote(text) %}> {{ text | indent }}{% endmacro %}{{ quote(payload.body) }}", "> "),
    ],
)
def test_statements_take_null(source, text):
    assert render(source) == text


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("payload.body", False),
        ("payload.body is none and payload.body == none and none == payload.body and payload.body in [none]", True),
        ("payload.body is not none or payload.body != none or payload.body != ''", False),
        ("payload.body is defined and payload.body.text is undefined and payload.absent is undefined", True),
        ("payload.body == payload.user.email and payload.body is sameas none", True),
        ("payload.body == 0 or payload.body == false or payload.body is string or payload.body is iterable", False),
        ("payload.body > 30 or payload.body <= 30 or payload.body + 1 < 30", False),
        ("'@bot' in payload.body or payload.body.startswith('/fix') or 'none' in payload.body | lower", False),
        ("payload.body | length == 0 and payload.body | trim == '' and payload.absent | trim == ''", True),
        ("payload.absent | lower != '' or payload.absent | string is not string", False),
        ("payload.absent == '' or payload.absent == none or payload.absent == 0", False),
    ],
)
def test_null_is_false_and_is_none(condition, holds):
    assert TemplateCondition("when", condition).holds({"payload": ISSUE}) is holds


def test_payload_that_is_null_is_empty_too():
    assert render("<{{ payload | truncate(20) ~ payload.body }}>", None) == "<>"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{{ paylod.body | default('') }}", "there is no variable paylod"),
        ("{% if payload.body %}{{ payload.body | truncat(9) }}{% endif %}", "no filter truncat; did you mean truncate"),
        ("{% if payload.body is nul %}{% endif %}", "there is no test nul"),
        ("{{ payload.title.startsWith('v') }}", "no method startsWith; did you mean startswith"),
    ],
)
def test_misspelt_name_is_refused_before_any_delivery(source, complaint):
    with pytest.raises(Invalid, match=complaint):
        Template("template", source)


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("'31.5' > payload.number", "a number that comes as text with `. float`"),
        ("'#' + payload.number", "join texts with `~`"),
        ("'%s %s' | format(1)", "more fields than values"),
        ("'%s' % (1, 2)", "more values than fields"),
        ("payload.cells.append(1)", "unsafe"),
        ("payload.body.__class__()", "unsafe"),
    ],
)
def test_what_is_wrong_or_forbidden_is_not_merely_blank(expression, complaint):
    with pytest.raises(Invalid, match=complaint):
        render("{{ " + expression + " }}")


def test_neither_format_nor_a_blank_leads_past_the_sandbox():
    assert render("{{ payload.get._call ~ payload.get['_call'] ~ payload.body._undefined_exception }}") == ""
    assert render("{{ '{0.__class__}'.format(payload) ~ '{title.__class__}'.format_map(payload) }}") == ""
