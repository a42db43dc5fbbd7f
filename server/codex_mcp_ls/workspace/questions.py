"""Puts the state machine's questions to a Codex thread, in the way that disturbs it least."""

import contextlib

import anyio

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.live.record import Question
from codex_mcp_ls.workspace.fileless_search import FilelessSearch
from codex_mcp_ls.workspace.tasks import Tasks
from codex_mcp_ls.workspace.workspace import Workspace

POLL_SECONDS = 1


class QuestionSender:
    """Sends the questions of one workspace, and brings the answers back to its machine."""

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        self._workspace, self._machine, self._tasks = workspace, workspace.machine, tasks
        self._calls: dict[Question, anyio.CancelScope] = {}
        self._is_polling = False
        self.search = FilelessSearch(workspace, tasks)
        self._preparing = 0

    def send(self, connection: Connection | None, is_requested: bool = False) -> None:
        """Send the new questions, and stop waiting for the outdated ones."""
        for question in [q for q in self._calls if not self._machine.questions.is_open(q)]:
            self._calls.pop(question).cancel()
        if (questions := self._machine.questions.take()) and connection:
            self._preparing += 1
            # Whoever started the search wants to know how its finds are doing.
            is_requested |= all(question.name in self.search.found for question in questions)
            self._tasks.start_soon(self._ask, connection, questions, is_requested)
        if connection and self._workspace.acts_unasked and not self._machine.reloading:
            self.search.start(connection)

    async def until_all_are_taken(self, connection: Connection, thread_id: str) -> None:
        """Wait until Codex has begun on every question, which takes a while if it is busy."""
        while True:
            was_sending = self._preparing or connection.backing_off
            # No server has an empty name, so this waits for none.
            await servers.ask(connection, thread_id, "", ())
            if not (was_sending or self._preparing or connection.backing_off):
                return
            await anyio.sleep(0.05 if connection.backing_off else 0)

    def close(self) -> None:
        for scope in self._calls.values():
            scope.cancel()

    async def _ask(
        self, connection: Connection, questions: list[Question], is_requested: bool
    ) -> None:
        try:
            await self._put(connection, questions, is_requested)
        except Exception:
            for question in questions:
                self._machine.give_up(question)
            raise
        finally:
            self._preparing -= 1
        if not connection.lacks_status_only:
            await self._poll_while_starting()

    async def _put(
        self, connection: Connection, questions: list[Question], is_requested: bool
    ) -> None:
        machine, thread_id, reports = self._machine, questions[0].thread_id, None
        if is_requested or self._workspace.acts_unasked:
            own = self._workspace.secrets_by_name([question.name for question in questions])
            secrets = set[str]().union(*own.values())
            with contextlib.suppress(CodexError):
                reports = await servers.status_only(connection, thread_id, secrets)
                if reports is None:
                    for question in filter(machine.questions.is_open, questions):
                        self._calls[question] = scope = anyio.CancelScope()
                        arguments = connection, question, own[question.name], scope
                        self._tasks.start_soon(self._ask_by_name, *arguments)
                    return
        by_name = {report.name: report for report in reports or ()}
        for question in questions:
            if reports is None:
                machine.give_up(question)
            else:
                machine.answer(question, by_name.get(question.name))

    async def _poll_while_starting(self) -> None:
        def starting() -> list[str]:
            return [n for n, r in self._machine.reports.items() if r.runtime_status == "starting"]

        if starting() and not self._is_polling:
            self._is_polling = True
            await anyio.sleep(POLL_SECONDS)
            self._is_polling = False
            self._machine.ask(starting())

    async def _ask_by_name(
        self,
        connection: Connection,
        question: Question,
        secrets: set[str],
        scope: anyio.CancelScope,
    ) -> None:
        name = question.name
        with scope:
            try:
                report = await servers.ask(connection, question.thread_id, name, secrets)
                self._machine.answer(question, report)
            except Exception as error:
                self._machine.give_up(question)
                if not isinstance(error, CodexError):
                    raise
            finally:
                self._calls.pop(question, None)
        if not self._workspace.is_remote:
            self._workspace.probe_results.keep_live(name)
