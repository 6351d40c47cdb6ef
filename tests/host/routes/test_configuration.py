"""A route or an agent that could not do what it says stops the start, with one line that names the fix."""

import pytest

from gateway.config import load
from gateway.home import Home
from gateway.server.services import Services
from host.base.errors import Invalid
from host.store.database import Store

ECHO = 'agents.echo = {driver = "command", command = ["cat"]}\n'
HOOK = '[routes.r]\nsource = "webhook"\naction = "job"\n'
MQTT = '[routes.r]\nsource = "mqtt"\n'
CRON = '[routes.r]\nsource = "cron"\naction = "remember"\ntemplate = "tick"\n'


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ('agents.c = {driver = "telepathy", command = ["c"]}', "agents.c.driver: .*no driver"),
        ('agents.c = {driver = "command", command = "cat"}', "agents.c.command: Input should be a valid list"),
        ('agents.c = {driver = "command", command = ["c"], cdw = "/"}', "did you mean cwd"),
        (ECHO + HOOK + 'signature = "github"', "routes.r: a webhook needs a secret"),
        (ECHO + HOOK + 'signature = "github"\nsecret = ""', "routes.r: a webhook needs a secret"),
        (ECHO + HOOK + 'secret = "s"', "routes.r: a webhook needs `signature`"),
        (ECHO + HOOK + 'signature = "hmac"\nsecret_env = "NOT_SET_HERE"', "routes.r.secret_env: NOT_SET_HERE is not"),
        (ECHO + HOOK + 'signature = "standard"\nsecret = "whsec_a"', "routes.r.secret: write it as whsec_"),
        (MQTT + 'action = "job"', "routes.r.agent: none is configured"),
        (ECHO + MQTT + 'action = "job"\nagent = "{{ payload.agent }}"', "routes.r.agent: there is none named"),
        (MQTT + 'action = "dance"', "routes.r.action: Input should be 'job', 'remember'"),
        (MQTT + 'action = "remember"\nsecret = "s"', "secret has no effect with source mqtt"),
        (MQTT + 'action = "remember"\ntemplate = "{{ payload"', "routes.r.template: line 1"),
        (MQTT + 'action = "remember"\ntemplate = "{{ payload | shout }}"', "No filter named 'shout'"),
        (MQTT + 'action = "remember"\ntemplate = "{{ paylod.ref }}"', "there is no variable paylod"),
        (MQTT + 'action = "notify"\nwhen = "payload.a ="', "routes.r.when: line 1"),
        (MQTT + 'action = "notify"\nwhen = "ref == 1"', "routes.r.when: there is no variable ref"),
        (MQTT + 'action = "notify"\nwhen = "{{ payload.a }}"', "routes.r.when: .*leave out the braces"),
        (MQTT + 'action = "notify"\nevents = []', "routes.r.events: .*at least 1"),
        (MQTT + 'action = "message"\nteam = "web"', "a message needs `team` and `to`"),
        (MQTT + 'action = "message"\nteam = "web"\nto = "web/bob"', "routes.r.to: .*cannot name a team or a member"),
        (MQTT + 'action = "report"', "a report needs `state`"),
        (MQTT + 'action = "report"\nstate = "busy"', "routes.r.state: give one of working"),
        ('routes.r = {source = "button", action = "remember"}', "set `template`"),
        (CRON, "a schedule needs `cron`"),
        (CRON + 'cron = "every day"', "routes.r.cron: wrong number of fields; write minute, hour"),
        (CRON + 'cron = "0 24 * * *"', "routes.r.cron: bad hour"),
        (CRON + 'cron = "0 0 30 2 *"', "routes.r.cron: bad day-of-month"),
        (CRON + 'cron = "* 2 8-14 3 */7"\ntimezone = "America/New_York"', "routes.r.cron: no time in America/New_York"),
        (CRON + 'cron = "@daily"\ntimezone = "europe/berlin"', "did you mean Europe/Berlin"),
        (CRON + 'cron = "@daily"\ntimezone = "../../etc/passwd"', "routes.r.timezone: there is no such time zone"),
        (CRON + 'cron = "@daily"\nrate_per_minute = 1', "rate_per_minute has no effect with source cron"),
        ('routes.r = {source = "cron", cron = "@daily", action = "remember"}', "a tick carries no text"),
        (ECHO + 'routing.keywords.fix = "ecko"', "routing.keywords.fix: there is no agent named 'ecko'; name one of"),
        (ECHO + 'routing.keywords."*" = "echo"', "it has no letter or digit"),
        (ECHO + 'routing.exlude = ["echo"]', "did you mean exclude"),
        ('routes."a/b" = {source = "mqtt", action = "remember"}', "routes.a/b"),
    ],
)
async def test_wrong_table_is_refused(tmp_path, config, complaint):
    home = Home(tmp_path)
    home.create()
    home.config.write_text('mqtt.url = "mqtt://127.0.0.1:1"\n' + config)
    async with Store(home.state_db) as store:
        with pytest.raises(Invalid, match=complaint):
            Services(home, load(home.config), store)
