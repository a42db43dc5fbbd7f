"""Makes one function of the product raise, in a real process, to test what users then see."""

import contextlib

_SITECUSTOMIZE = """\
import functools, os, pkgutil

owner = pkgutil.resolve_name({owner!r})
MESSAGE = {message!r}
original = getattr(owner, {attribute!r})

@functools.wraps(original)
def raise_if_triggered(*args, **kwargs):
    if os.path.exists({trigger_file!r}):
        raise TypeError(MESSAGE)
    return original(*args, **kwargs)

setattr(owner, {attribute!r}, raise_if_triggered)
"""


class InjectedFault:
    """Affects each Python process that starts with `box.env` from now on.

    `target` is the dotted path of a function or method below `codex_mcp_ls`, in the module from
    which it is called. It raises `TypeError(message)` only inside `with fault.activate()`.
    """

    def __init__(self, box, target, message="injected fault"):
        self.directory = box.root / "fault"
        self._trigger_file = self.directory / "trigger"
        owner, _, attribute = f"codex_mcp_ls.{target}".rpartition(".")
        source = _SITECUSTOMIZE.format(
            owner=owner, attribute=attribute, trigger_file=str(self._trigger_file), message=message
        )
        box.write(self.directory / "sitecustomize.py", source)
        box.env["PYTHONPATH"] = str(self.directory)
        box.expects_internal_errors = True

    @contextlib.contextmanager
    def activate(self):
        self._trigger_file.touch()
        try:
            yield
        finally:
            self.deactivate()

    def deactivate(self):
        self._trigger_file.unlink(missing_ok=True)
