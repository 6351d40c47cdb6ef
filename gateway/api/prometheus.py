"""The gateway in Prometheus's terms. No request can add labels without limit, and no query reads a history."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from typing import Any, get_args

from prometheus_client import PROCESS_COLLECTOR, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gateway.agents.registry import CLIS
from gateway.server.services import Services
from host.desk.asks.records import AskState
from host.desk.sessions import figures, records
from host.desk.sessions.states import State
from host.jobs import queries
from host.jobs.goals.states import GoalState
from host.jobs.offers import unqualified
from host.jobs.states import ENDINGS, UNDER_WAY, JobState
from host.replies.jobs import AgentState
from host.replies.routes import DeliveryStatus
from host.store import switches
from host.store.sql import Reader

VERSION = version("andon")
MAX_ACCOUNTS, MAX_SLOTS = 32, 64
Series = Mapping[tuple[str, ...], float]


def render(services: Services) -> bytes:
    return generate_latest(_Gateway(services))


@dataclass
class _Gateway(Collector):
    services: Services

    def collect(self) -> Iterator[Metric]:
        for part in (_health, _desk, _usage, _work, _totals):
            yield from part(self.services)
        yield from PROCESS_COLLECTOR.collect()


def _health(services: Services) -> Iterator[Metric]:
    store = services.store
    yield _gauge("build_info", "The version that runs", "version", {(VERSION,): 1})
    yield _gauge("problems", "Faults that make /health degraded", "", {(): len(services.problems())})
    yield _gauge("broker_up", "Whether the broker is connected", "", {(): services.link.connected.is_set()})
    channels: Series = {(line.name,): line.state_and_problem()[0] == "ok" for line in services.chat.connections}
    yield _gauge("channel_up", "Whether a chat channel works", "channel", channels)
    nodes = {(row["id"], row["kind"]): row["state"] == "online" for row in store.all("SELECT * FROM nodes")}
    yield _gauge("node_up", "Whether a node is online", "node kind", nodes)
    joined = store.all("SELECT name, state FROM workers WHERE state != 'invited'")
    workers = {(row["name"],): row["state"] == "online" for row in joined}
    yield _gauge("worker_up", "Whether a worker is online", "worker", workers)
    yield _gauge("incidents", "Incidents that are kept", "state", _by_state(store, "incidents", ("open", "resolved")))
    size = store.value("PRAGMA page_count") * store.value("PRAGMA page_size")
    yield _gauge("database_bytes", "The size of state.db", "", {(): size})
    dropped: Series = {(reason,): number for reason, number in services.link.dropped.items()}
    yield _counter("mqtt_dropped", "MQTT messages dropped since the gateway started", "reason", dropped)


def _desk(services: Services) -> Iterator[Metric]:
    store = services.store
    slotted = Counter(row["state"] for row in store.all("SELECT state FROM sessions WHERE slot >= 0"))
    yield _gauge("sessions", "Sessions on the board", "state", {(state,): slotted[state] for state in State})
    (asks,) = store.all("SELECT count(*) AS open, min(created_at) AS oldest FROM asks WHERE state = 'open'")
    yield _gauge("asks_open", "Asks that wait for a person", "", {(): asks["open"]})
    waited_s = max(0, store.clock() - asks["oldest"]) if asks["open"] else 0
    yield _gauge("oldest_ask_age_seconds", "How long the oldest open ask has waited", "", {(): waited_s})
    positions: Series = {(name,): is_on for name, is_on in switches.positions(store).items()}
    yield _gauge("switch_on", "Whether a desk-wide switch is on", "switch", positions)


def _usage(services: Services) -> Iterator[Metric]:
    """What is unknown has no series."""
    told = (each for each in services.allowances() if each["quotas"] or each["is_limited"])
    accounts = [each for each in told if each["agents"] or unqualified(each["agent"]) in CLIS][:MAX_ACCOUNTS]
    store = services.store
    limited: Series = {(each["label"],): each["is_limited"] for each in accounts}
    yield _gauge("account_limited", "Whether an account has hit its limit", "agent", limited)
    quotas: list[Any] = [quota for each in accounts for quota in each["quotas"] if quota["used_percent"] is not None]
    for name, key, meaning in (
        ("used_percent", "used_percent", "How much of a window is used"),
        ("reset_timestamp_seconds", "resets_at", "When it resets"),
        ("age_seconds", "age_s", "How old its reading is"),
    ):
        known = {(quota["label"], quota["window"]): quota[key] for quota in quotas if quota[key] is not None}
        yield _gauge(f"quota_{name}", meaning, "agent window", known)
    lit = {str(each.slot): figures.of(store, each) for each in records.select(store, "slot < ?", MAX_SLOTS)}
    contexts = {(slot,): used for slot, each in lit.items() if (used := each["context_percent"]) is not None}
    yield _gauge("context_percent", "How full a session's context is", "slot", contexts)


def _work(services: Services) -> Iterator[Metric]:
    store = services.store
    unfinished = {(state,): queries.count(store, state) for state in (*UNDER_WAY, JobState.NEEDS_INPUT)}
    yield _gauge("jobs", "Jobs yet to finish", "state", unfinished)
    yield _gauge("goals", "Goals that are kept", "state", _by_state(store, "goals", GoalState))
    agents = product(services.jobs.agent_pool.report(store), get_args(AgentState))
    states = {(agent["name"], state): agent["state"] == state for agent, state in agents}
    yield _gauge("agent_state", "1 for the state that an agent is in", "agent state", states)


def _totals(services: Services) -> Iterator[Metric]:
    tallies = services.store.all("SELECT * FROM tallies")

    def tally(name: str, *expected: Iterable[str]) -> Series:
        """What is expected starts at 0, or Prometheus would miss its first rise."""
        found = {(row["subject"], row["kind"]): row["total"] for row in tallies if row["name"] == name}
        return dict.fromkeys(product(*expected), 0) | found

    agents, routes = [*services.jobs.agent_pool.agents], [*services.routes.table]
    closed = [state for state in AskState if state is not AskState.OPEN]
    yield _counter("events", "Events logged", "", {(): services.store.last_event})
    yield _counter("jobs_ended", "Jobs that ended", "agent state", tally("jobs", agents, ENDINGS))
    yield _counter("attempts_ended", "Attempts that ended", "agent state", tally("attempts", agents, ENDINGS))
    yield _counter("attempt_seconds", "Time that they took", "agent", tally("attempt_seconds", agents, [""]))
    yield _counter("tokens", "Tokens that agents reported", "agent kind", tally("tokens", agents, ("input", "output")))
    yield _counter("cost_usd", "Cost that agents reported", "agent", tally("cost", agents, [""]))
    yield _counter("premium_requests", "Premium requests of jobs", "agent", tally("premium_requests", ()))
    in_terminals = tally("session_tokens", CLIS, ("input", "output"))
    yield _counter("session_tokens", "Tokens that sessions reported", "agent kind", in_terminals)
    yield _counter("session_cost_usd", "Cost that sessions reported", "agent", tally("session_cost", CLIS, [""]))
    yield _counter("session_premium_requests", "Their premium requests", "agent", tally("session_premium_requests", ()))
    yield _counter("asks_closed", "Asks that closed", "state door", tally("asks", ("expired", "withdrawn"), ["none"]))
    yield _counter("ask_wait_seconds", "Time that they waited", "state", tally("ask_seconds", closed, [""]))
    yield _counter(
        "deliveries", "Deliveries to routes", "route status", tally("deliveries", routes, get_args(DeliveryStatus))
    )


def _by_state(reader: Reader, table: str, states: Iterable[str]) -> Series:
    return {(state,): reader.value(f"SELECT count(*) FROM {table} WHERE state = ?", state) for state in states}


def _gauge(name: str, meaning: str, labels: str, series: Mapping[Any, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"andon_{name}", meaning, labels=labels.split()), series)


def _counter(name: str, meaning: str, labels: str, series: Series) -> Metric:
    return _filled(CounterMetricFamily(f"andon_{name}", meaning, labels=labels.split()), series)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, series: Series) -> Metric:
    for values, figure in series.items():
        family.add_metric(values, figure)
    return family
