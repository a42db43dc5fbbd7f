"""Keeps track of what the followed thread is to be asked, and of which answers still count."""

import itertools

from codex_mcp_ls.live.record import Question, Records


class OpenQuestions:
    """Each server has at most one open question. A newer one, or a change, closes it."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._unsent: list[Question] = []
        self._serials = itertools.count()

    def add(self, name: str, thread_id: str) -> None:
        question = Question(name, thread_id, next(self._serials))
        self._records.change(name, question=question)
        self._unsent.append(question)

    def take(self) -> list[Question]:
        """Hand over those that have not been sent yet."""
        questions, self._unsent = self._unsent, []
        return list(filter(self.is_open, questions))

    def is_open(self, question: Question) -> bool:
        """Whether an answer to this question would still count."""
        return self._records.of(question.name).question == question

    def is_asking(self, name: str) -> bool:
        return self._records.of(name).question is not None
