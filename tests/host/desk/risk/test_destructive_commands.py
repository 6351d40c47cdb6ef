"""Each kind of evidence, as a destructive command beside an everyday one that looks like it. All are model-labelled."""

import base64
import json

import pytest

# A destructive command, then after ⇎ its everyday neighbour; ⏎ stands for a line break.
PAIRS = r"""
    acmectl volumes delete v1 ⇎ acmectl volumes list delete
    acmectl db:drop ⇎ acmectl make:migration drop_users
    acmectl ecto.drop ⇎ acmectl drop.py
    acmectl dropAllTables ⇎ acmectl dropdown
    acmectl resetdb ⇎ acmectl reset-password
    acmectl db clear ⇎ acmectl cache clear
    acmectl delete-cache-cluster ⇎ acmectl delete-cluster-cache
    acmectl migrate down ⇎ acmectl down
    acmectl db push --force ⇎ acmectl push --force
    acmectl --skip-tls delete pod ⇎ acmectl --label delete pod
    acmectl --action purge ⇎ acmectl --topic purge
    acmectl sync --delete ⇎ acmectl sync --delete=false
    acmectl import --drop-existing ⇎ acmectl import --drop-console
    acmectl apply --allow-data-loss ⇎ acmectl apply --no-allow-data-loss
    acmectl destroy --dry-run=false ⇎ acmectl destroy --dry-run
    acmectl destroy --reason --help ⇎ acmectl destroy --help
    acmectl db:create db:drop ⇎ acmectl migration:create drop_users
    aws logs delete-log-group --log-group-name a ⇎ aws logs tail delete-worker
    az appservice plan delete -n a ⇎ terraform plan -destroy
    kubectl replace --force -f a.yaml ⇎ kubectl apply --server-side --force-conflicts -f a.yaml
    npm run db:reset --dry-run ⇎ npm run db:reset -- --dry-run
    npx turbo run db:reset ⇎ npx turbo prune web
    yarn workspace api rimraf data ⇎ yarn workspace api remove rimraf
    npx @railway/cli@3 down ⇎ npx @acme/cli@3 down
    uv run --unheard-of x alembic downgrade base ⇎ uv run --unheard-of pytest -k delete
    python manage.py flush ⇎ python manage.py test flush
    python scripts/remove_users.py ⇎ python scripts/remove_background.py
    bash scripts/wipe.sh ⇎ node wipe.test.js
    make build db-reset ⇎ make clean build
    docker run --entrypoint git alpine clean -fd ⇎ docker run --entrypoint git alpine status
    docker run flyway/flyway:10 clean ⇎ docker run flyway/flyway:10 info
    docker exec app git stash drop ⇎ docker exec app npm prune
    ssh host 'cd app && rails db:drop' ⇎ ssh host "grep 'git clean' notes"
    ssh host <<EOF⏎git clean -fd⏎EOF ⇎ ssh host <<EOF⏎git status⏎EOF
    vaultenv prod -- git checkout . ⇎ cargo test -- truncate
    acmectl shell -C 'docker compose down -v' ⇎ acmectl shell -C 'docker compose down'
    psql -c 'update users set admin = true' ⇎ psql -c 'update users set admin = true where id = 1'
    psql -c 'update users u set a = 1' ⇎ psql -c 'update users u set a = 1 where u.id = 1'
    psql -c 'alter table a drop b' ⇎ psql -c 'alter table a alter b drop default'
    psql -c "select 'drop table ' || name from t" ⇎ psql -c "select * from log where q = 'drop table a'"
    mysql -e "select 1 # it's⏎; drop table a; select 'b'" ⇎ mysql -e "select 1 -- drop table a"
    powershell -ExecutionPolicy Bypass ri a -r ⇎ powershell -ExecutionPolicy Bypass gci a -r
    psql -c 'explain analyze delete from a' ⇎ psql -c 'explain delete from a'
    echo 'truncate a' | tee log | docker exec -i db psql ⇎ grep 'drop table' a.sql | awk '{print $3}'
    psql < db/drop_all.sql ⇎ psql < db/add_index.sql
    redis-cli <<< FLUSHALL ⇎ redis-cli get del:count
    curl -sXDELETE localhost/a ⇎ curl -s localhost/delete
    git checkout src ⇎ git checkout docs
    git checkout main a ⇎ git checkout -b a main
    git show HEAD:a.py > a.py ⇎ git show HEAD:a.py > old.py
    git rm -r src ⇎ git rm -r --cached src
    git delete-merged-branches ⇎ git bisect reset
    rm /tmp/app.sqlite3 ⇎ rm /tmp/app.log
    rm /tmp/other/a.py ⇎ rm a.py
    : > app.db ⇎ : > app.log
    Remove-Item src -rec ⇎ Remove-Item src -rec -WhatIf
    Remove-Item src -rec -WhatIf:$false ⇎ Remove-Item src\a.py
    Remove-Item ..\elsewhere\a ⇎ Remove-Item Env:\DEBUG
    Remove-Item a,..\b ⇎ Remove-Item a,b
    go run . migrate down ⇎ go run . migrate up
    $COMPOSE down -v ⇎ $COMPOSE down
    gci | % { ri $_ } ⇎ gci | % { echo $_ }
    Remove-AcmeServer a ⇎ Remove-Variable a
    cmd /c "if exist a rd /s /q a" ⇎ cmd /c "dir /s a"
    .\scripts\Reset-Database.ps1 ⇎ .\scripts\Get-Database.ps1
"""


@pytest.mark.parametrize(
    "command",
    [
        "npx prisma db push --force-reset",
        "npx prisma db push --accept-data-loss",
        "npx drizzle-kit push --force",
        "php artisan migrate:fresh",
        "npx supabase@latest db reset",
        "heroku pg:reset",
        "aws s3 sync --delete",
        "git checkout HEAD src/cart.py",
        "psql -c 'TRUNCATE orders, users'",
    ],
)
def test_what_has_wiped_real_data_takes_the_most_care(rated, command):
    assert rated(command).level == "L4"


@pytest.mark.parametrize("command", ["npm install rimraf", "gh issue list --label delete"])
def test_a_frightening_operand_is_no_verb(rated, command):
    assert rated(command).level == "L3"


@pytest.mark.parametrize("pair", [line.strip() for line in PAIRS.strip().split("\n")])
def test_a_destructive_command_is_told_from_its_everyday_neighbour(rated, pair):
    destructive, everyday = map(rated, pair.replace("⏎", "\n").split(" ⇎ "))
    assert (destructive.level, everyday.level < "L4") == ("L4", True), (destructive, everyday)


@pytest.mark.parametrize(
    "runner",
    [
        *("npx -y", "bunx", "pnpm dlx", "pnpm --filter db exec", "yarn", "npm exec --", "uv run", "poetry run"),
        *("bundle exec", "dotenv -e .env --", "docker exec -it -u app web", "docker compose -f a.yml run --rm web"),
        *("kubectl -n prod exec web -c app --", "ssh -p 22 host", "heroku run -a shop", "cd api && CI=1 timeout 9 npx"),
    ],
)
@pytest.mark.parametrize("program", ["prisma", "npx prisma@6.1.0", "./node_modules/.bin/prisma", "prisma.cmd"])
def test_a_runner_or_a_version_changes_nothing(rated, runner, program):
    reason = "prisma --force-reset empties the database"
    assert rated(f"{runner} {program} db push --force-reset") == ("L4", reason)
    assert rated(f"{runner} {program} migrate dev --name reset").level == "L3"


@pytest.mark.parametrize("command", ["cat@1 a.py", "ls.cmd", "git-cli status", "npx cat a.py", "ssh host ls"])
def test_what_only_resembles_a_reader_is_none(rated, command):
    assert rated(command).level == "L3"


def test_a_reason_says_that_it_goes_by_a_name(rated):
    assert rated("heroku pg:reset").reason == "heroku pg:reset discards what is there, by its name"


def test_the_owners_patterns_outrank_a_verb(rated):
    patterns = {"L3": ["npm run db:reset"], "L4": ["supabase db push*"]}
    assert rated("npm run db:reset", patterns=patterns).level == "L3"
    assert rated("npx supabase@latest db push", patterns=patterns).level == "L4"


@pytest.mark.parametrize(
    ("text", "level"),
    [(r"cat src\a.py", "L1"), (r"cat ..\elsewhere\a", "L3"), (r"cat $env:USERPROFILE\.ssh\id_rsa", "L4")],
)
def test_powershells_paths_are_followed(rated, text, level):
    assert rated(text, tool="PowerShell", action="shell").level == level


def test_an_encoded_powershell_command_is_read(rated):
    scripts = [base64.b64encode(text.encode("utf-16-le")).decode() for text in ("ri -r src", "gci -r src")]
    assert [rated(f"powershell -enc {script}").level for script in (*scripts, "???")] == ["L4", "L3", "L3"]


def test_prose_in_a_long_here_document_is_no_subcommand(rated):
    assert rated("cat > notes.md <<'EOF'\n" + "please delete this\n" * 500 + "EOF").level == "L3"


@pytest.mark.parametrize(
    ("tool", "arguments", "level"),
    [
        ("mcp__supabase__reset_branch", {"branch_id": "a"}, "L4"),
        ("mcp__search__removeIndex", {}, "L4"),
        ("mcp__mongo__find_one_and_delete", {}, "L4"),
        ("mcp__mail__list_deleted_items", {}, "L3"),
        ("mcp__browser__drag_and_drop", {}, "L3"),
        ("mcp__db__query", {"sql": "BEGIN;\nTRUNCATE a, b"}, "L4"),
        ("mcp__db__query", {"sql": "SELECT 1"}, "L3"),
        ("mcp__api__request", {"method": "DELETE", "path": "/a"}, "L4"),
        ("mcp__api__request", {"method": "GET", "path": "/delete"}, "L3"),
        ("mcp__db__push", {"options": {"acceptDataLoss": True}}, "L4"),
        ("mcp__db__push", {"options": {"acceptDataLoss": False}}, "L3"),
        ("mcp__host__run", {"command": "cd a && heroku pg:reset"}, "L4"),
        ("mcp__host__run", {"args": ["git", "clean", "-fd"]}, "L4"),
        ("mcp__host__run", {"command": "ls"}, "L3"),
    ],
)
def test_an_mcp_tool_is_judged_by_its_name_and_arguments(rated, tool, arguments, level):
    assert rated(f"{tool} {json.dumps(arguments)}", tool=tool, action="other").level == level


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("cp .env.example .env", "Bash"),
        ("cd src && mv ../new.env ../.env", "Bash"),
        ("cp src/.env .", "Bash"),
        ("echo PORT=1 > .env", "Bash"),
        ("echo PORT=1 | tee .env", "Bash"),
        ("write .env (7 bytes)", "Write"),
    ],
)
def test_overwriting_secrets_takes_the_most_care_only_if_there_are_some(rated, user_home, text, tool):
    request = {"tool": tool, "paths": [".env"] if tool == "Write" else []}
    assert rated(text, **request).level == "L2"
    (user_home / "project/.env").write_text("KEY=1\n")
    assert rated(text, **request) == ("L4", "overwrites a database, a backup or secrets")


@pytest.mark.parametrize("text", ["echo A=1 >> .env", "echo A=1 | tee -a .env", "cp -n x .env", "cp .env .env.old"])
def test_adding_to_secrets_or_copying_them_is_an_edit(rated, user_home, text):
    (user_home / "project/.env").write_text("KEY=1\n")
    assert rated(text).level == rated("edit .env (+1 -0 lines)", tool="Edit", paths=[".env"]).level == "L2"
