"""The toggle state machine, without I/O."""

import random

import pytest

from codex_mcp_ls.codex.app_server.servers import ServerReport
from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.live.marks import marker
from codex_mcp_ls.live.shared_reload import take_reload
from codex_mcp_ls.live.view import LiveView

MARK = marker(b"key")
ON, OFF = {"command": "run"}, {"command": "run", "enabled": False}


def servers(**tables):
    return {name: build_server(name, [Source("user", "c", t)]) for name, t in tables.items()}


def report(name, status):
    return ServerReport(name, status, "unknown", None, Inventory())


def answer_all(machine, **statuses):
    for question in machine.questions.take():
        usual = "connected" if machine.saved[question.name].enabled else "disabled"
        status = statuses.get(question.name, usual)
        machine.answer(question, status and report(question.name, status))


def attached(**tables):
    machine = Machine(servers(**tables))
    machine.saw_codex(True, "t", ())
    answer_all(machine)
    return machine


def reload(machine, error=None):
    machine.finish_reload(take_reload([machine])[machine], error)


def state(machine, name="a"):
    return machine.view(machine.saved[name]).state


def test_a_toggle_passes_through_every_state():
    machine = attached(a=OFF)
    machine.begin_save({"a": True})
    assert state(machine) == "saving"
    machine.saw_saved(servers(a=ON), ["a"])
    machine.end_save({"a": True})
    assert state(machine) == "connecting"
    reload(machine, "broken")
    assert (state(machine), machine.is_reload_due) == ("refreshFailed", False)
    machine.request_refresh()
    reload(machine)
    assert state(machine) == "connecting"
    answer_all(machine)
    assert state(machine) == "connected"
    machine.saw_codex(False, None, ())
    assert state(machine) == "enabled"


def test_a_failed_save_rolls_back():
    machine = attached(a=ON)
    machine.begin_save({"a": False})
    machine.end_save({"a": False})
    assert (state(machine), take_reload([machine])) == ("connected", {})


@pytest.mark.parametrize(
    "move_on",
    [
        lambda machine: machine.saw_saved(servers(a=OFF), ["a"]),
        lambda machine: machine.saw_codex(True, "another", ()),
        lambda machine: machine.saw_codex(False, None, ()),
    ],
    ids=["toggle", "thread", "loss"],
)
def test_a_late_answer_is_dropped(move_on):
    machine = Machine(servers(a=ON))
    machine.saw_codex(True, "t", ())
    (question,) = machine.questions.take()
    move_on(machine)
    machine.answer(question, report("a", "connected"))
    assert not machine.reports


@pytest.mark.parametrize("lingering", ["starting", "cancelled", "failed", None])
def test_a_disabled_server_does_not_linger_in_its_row(lingering):
    machine = attached(a=ON)
    machine.saw_saved(servers(a=OFF), ["a"])
    reload(machine)
    answer_all(machine, a=lingering)
    assert machine.view(machine.saved["a"]) == LiveView("disabled")


def test_no_reload_when_nothing_effective_changed():
    machine = attached(a=ON, b=OFF)
    machine.saw_saved(servers(a=ON | {"enabled": True}, b=OFF | {"args": ["x"]}), ["a"])
    assert not take_reload([machine])
    machine.saw_codex(True, "t", ["busy"])
    for table in (OFF, ON):
        machine.saw_saved(servers(a=table, b=OFF), ["a"])
    machine.saw_codex(True, "t", ())
    assert not take_reload([machine])


def test_only_a_forced_toggle_reloads_during_the_followed_turn():
    machine = attached(a=ON, b=ON)
    machine.saw_codex(True, "t", ["other"])
    machine.saw_saved(servers(a=OFF, b=ON), ["a"])
    machine.saw_codex(True, "t", ["t"])
    assert machine.is_held
    machine.saw_saved(servers(a=OFF, b=OFF), ["b"])
    assert take_reload([machine])


def test_a_request_that_is_not_urgent_waits_for_the_followed_turn():
    machine = attached(a=ON)
    machine.saw_codex(True, "t", ["t"])
    machine.saw_saved(servers(a=ON, added=ON), ["added"], is_urgent=False)
    assert machine.is_held
    assert not take_reload([machine])
    machine.saw_codex(True, "t", ())
    assert take_reload([machine])[machine].names == {"added"}


def test_each_event_is_announced_once_when_it_is_over_and_no_read_is():
    seen = []
    machine = Machine(servers(a=OFF), lambda: seen.append(state(machine)))
    machine.saw_codex(True, "t", ())
    machine.begin_save({"a": True})
    machine.saw_saved(servers(a=ON), ["a"])
    machine.end_save({"a": True})
    reload(machine)
    answer_all(machine)
    assert (machine.questions.take(), take_reload([machine])) == ([], {})
    assert machine.names_of_note() == {"a"}
    assert seen == ["disabled", *["saving"] * 2, *["connecting"] * 3, "connected"]


def test_the_end_of_a_turn_asks_about_connected_stdio_servers_only():
    machine = attached(a=ON, off=OFF, web={"url": "http://127.0.0.1:9"})
    machine.saw_codex(True, "t", ["t"])
    machine.saw_codex(True, "t", ())
    assert [question.name for question in machine.questions.take()] == ["a"]


def test_a_definition_saved_in_another_folder_holds_a_typed_switch_back():
    here, there = attached(a=ON), attached(a=ON)
    there.saw_saved(servers(a=OFF, typed={"command": "np"}))
    here.saw_saved(servers(a=OFF))
    assert not take_reload([here, there])
    there.request_refresh()
    assert take_reload([here, there]).keys() == {here, there}


def test_one_in_a_folder_without_a_thread_does_not():
    here, there = attached(a=ON), attached(a=ON)
    there.saw_codex(True, None, ())
    there.saw_saved(servers(a=OFF, typed={"command": "np"}))
    here.saw_saved(servers(a=OFF))
    assert take_reload([here, there])


def test_a_definition_saved_before_we_attached_holds_it_back_too():
    machine = Machine(servers(a=ON, typed=ON))
    machine.saw_codex(True, "t", ())
    answer_all(machine, typed=None)
    machine.saw_saved(servers(a=OFF, typed=ON))
    assert not take_reload([machine])
    assert machine.view(machine.saved["typed"]).needs_apply


class World:
    """A disk, a Codex, and the messages that are on their way between Codex and the machine."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tables = {"a": ON, "b": OFF, "c": ON}
        self.machine = Machine(servers(**self.tables))
        self.thread, self.threads, self.busy, self.loaded = None, 0, [], {}
        self.allowed, self.in_flight, self.heard = set(), [], {}
        self.may_fail = True

    def running(self):
        return {n: t["command"] for n, t in self.tables.items() if t.get("enabled", True)}

    def allow_what_is_saved(self):
        self.allowed |= {(name, table["command"]) for name, table in self.tables.items()}

    def write(self, name, is_requested=False, **keys):
        self.tables[name] = self.tables.get(name, ON) | keys
        if is_requested:
            self.allow_what_is_saved()
        self.machine.saw_saved(servers(**self.tables), [name] * is_requested)

    def toggle(self):
        self.write(self.random.choice("abc"), True, enabled=self.random.random() < 0.5)

    def switch_by_hand(self):
        self.write(self.random.choice("abc"), enabled=self.random.random() < 0.5)

    def define_by_hand(self):
        self.write(self.random.choice("abcd"), command=f"typed-{self.random.randrange(4)}")

    def remove_by_hand(self):
        self.tables.pop("d", None)
        self.machine.saw_saved(servers(**self.tables))

    def refresh(self):
        self.allow_what_is_saved()
        self.machine.request_refresh()

    def start_thread(self):
        self.thread = self.threads = self.threads + 1
        self.loaded, self.busy = self.running(), []
        self.allow_what_is_saved()
        self.machine.saw_codex(True, str(self.thread), (), is_new=True)
        self.stored = {name: MARK(server) for name, server in self.machine.saved.items()}
        self.machine.recall(self.stored, MARK)

    def restart_us(self):
        if self.thread and not self.machine.reloading:
            self.machine = Machine(servers(**self.tables))
            self.machine.saw_codex(True, str(self.thread), self.busy)
            self.machine.recall(self.stored, MARK)
            self.machine.queue_switches()

    def finish(self, machine, begun, error):
        is_current = machine.reloading is begun
        machine.finish_reload(begun, error)
        if is_current:
            self.stored = machine.marks(MARK)

    def lose_codex(self):
        self.thread = None
        self.machine.saw_codex(False, None, ())

    def turn(self, busy=None):
        if self.thread:
            choices = [[], [], [str(self.thread)], ["other"]]
            self.busy = self.random.choice(choices) if busy is None else busy
            self.machine.saw_codex(True, str(self.thread), self.busy)

    def deliver(self):
        if self.in_flight:
            self.in_flight.pop(self.random.randrange(len(self.in_flight)))()

    def drive(self):
        machine = self.machine
        for begun in take_reload([machine]).values():
            assert set(self.running().items()) <= self.allowed
            error = "broken" if self.may_fail and self.random.random() < 0.2 else None
            self.loaded = self.loaded if error else self.running()
            self.allow_what_is_saved()
            self.in_flight.append(lambda r=begun, e=error: self.finish(machine, r, e))
        for question in machine.questions.take():
            name = question.name
            found = report(name, "connected" if name in self.loaded else "disabled")
            self.heard[id(found)] = found, self.thread, self.loaded.get(name)
            self.in_flight.append(lambda q=question, r=found: machine.answer(q, r))

    def check(self):
        for name, server in self.machine.saved.items():
            view = self.machine.view(server)
            if view.state == "connected":
                _, thread, command = self.heard[id(view.report)]
                assert (thread, command) == (self.thread, self.running()[name])
                assert self.loaded[name] == command

    def settle(self):
        self.turn(busy=[])
        self.drive()
        while self.in_flight:
            self.deliver()
            self.drive()
        return {name: self.machine.view(server) for name, server in self.machine.saved.items()}


def test_any_order_of_events():
    events = [
        *[World.toggle, World.switch_by_hand, World.turn] * 2,
        *[World.deliver] * 8,
        *(World.define_by_hand, World.remove_by_hand, World.refresh),
        *(World.start_thread, World.lose_codex, World.restart_us),
    ]
    for seed in range(1500):
        print("Seed", seed)
        world = World(seed)
        for event in [World.start_thread, *world.random.choices(events, k=40)]:
            event(world)
            world.drive()
            world.check()
        for name, view in world.settle().items():
            assert view.state not in ("saving", "connecting", "disconnecting")
            if world.thread and world.loaded.get(name) != world.running().get(name):
                assert view.needs_apply
        if world.thread:
            world.may_fail = False
            world.refresh()
            for name, view in world.settle().items():
                assert view.state == ("connected" if name in world.running() else "disabled")
                assert not view.needs_apply
