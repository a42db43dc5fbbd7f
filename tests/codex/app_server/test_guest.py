import asyncio

import psutil
import pytest

from codex_mcp_ls.codex.app_server import guest as guest_module
from codex_mcp_ls.codex.app_server.guest import Guest, Thread
from tests.support.daemon import FakeCodex, eventually
from tests.wording import phrases


@pytest.fixture
async def guest(endpoint, monkeypatch):
    """Its `announced` holds the threads as they were at the last on_change."""

    def on_change():
        guest.announced = list(guest.threads)

    def on_event(method, params):
        if method == "upsets the listener":
            raise KeyError(method)
        guest.events.append((method, params))

    monkeypatch.setattr(guest_module, "POLL_SECONDS", 0.02)
    guest = Guest(endpoint, on_change, on_event, lambda *error: guest.errors.append(error))
    guest.events, guest.errors, guest.announced = [], [], None
    task = asyncio.create_task(guest.run())
    yield guest
    assert not task.done(), task.exception()
    task.cancel()
    await asyncio.wait([task])


async def test_follows_the_users_threads(box, running, guest):
    with running() as user:
        first = user.start_thread(threadSource="user")
        await eventually(lambda: guest.connection)
        title = user.start_thread(threadSource="thread_title", ephemeral=True)
        second = user.start_thread()
        await eventually(lambda: guest.announced == [first, second])

        with user.held_turn(first), user.held_turn(title):
            await eventually(lambda: guest.busy == {first, title})
            assert guest.announced == [second, first]
            assert guest.threads[first].active
        await eventually(lambda: not guest.busy)
        assert guest.threads[first] == Thread(first, str(box.project), "hi", False)

        user.call("thread/name/set", {"threadId": first, "name": "Fix\n\x1b[31mit"})
        await eventually(lambda: guest.threads[first].name == "Fix it")
        user.call("thread/archive", {"threadId": first})
        await eventually(lambda: guest.announced == [second])
        user.call("thread/unarchive", {"threadId": first})
        user.call("thread/resume", {"threadId": first})
        await eventually(lambda: guest.announced == [second, first])


async def test_a_pending_approval_is_left_alone(running, guest):
    with running() as user:
        thread = user.start_thread()
        user.turn_with_approval(thread)
        await eventually(lambda: guest.busy == {thread})
        assert user.awaits_approval(thread)


async def test_survives_a_restart(running, guest):
    with running() as user:
        user.start_thread()
        await eventually(lambda: guest.threads)
        user.kill()
        await eventually(lambda: guest.announced == [])
        assert (guest.connection, guest.problem) == (None, None)
        user.start()
        thread = user.start_thread()
        await eventually(lambda: guest.announced == [thread])


async def test_notices_a_hang_and_comes_back(running, guest, monkeypatch):
    monkeypatch.setattr(guest_module, "PING_SECONDS", 0.3)
    with running() as user:
        await eventually(lambda: guest.connection)
        psutil.Process(user.process.pid).suspend()
        assert phrases.CODEX_TIMEOUT in await eventually(lambda: guest.problem)
        assert guest.connection is None
        psutil.Process(user.process.pid).resume()
        await eventually(lambda: guest.connection and not guest.problem)


async def test_junk_and_sub_agents_are_no_threads(box, guest):
    agent = {"id": "a", "cwd": "/", "status": {"type": "active"}, "source": {"subAgent": "review"}}
    with FakeCodex(box) as fake:
        await eventually(lambda: guest.connection)
        fake.send({"method": "thread/started", "params": {"thread": 7}})
        fake.send({"method": "thread/status/changed", "params": {"threadId": None}})
        fake.send({"method": "thread/started", "params": {"thread": agent}})
        fake.send({"method": "news", "params": {"n": 1}})
        assert await eventually(lambda: guest.events) == [("news", {"n": 1})]
        assert (list(guest.threads), guest.busy) == (["thread-1"], {"a"})


async def test_a_listener_that_fails_does_not_end_the_connection(box, guest):
    with FakeCodex(box) as fake:
        connection = await eventually(lambda: guest.connection)
        fake.send({"method": "upsets the listener"})
        fake.send({"method": "news", "params": {"n": 1}})
        await eventually(lambda: ("news", {"n": 1}) in guest.events)
        assert guest.connection is connection
        assert [(name, type(error)) for name, error in guest.errors] == [
            ("upsets the listener", KeyError)
        ]
