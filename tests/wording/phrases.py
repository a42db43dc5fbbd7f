"""Fragments of the product's messages, for outcomes that no reason, code or value distinguishes.

Update a fragment when its message is reworded. `test_phrases.py` fails for one that the product
no longer has, so an assertion that a fragment is absent cannot become vacuous.
"""

# The command line's report on the running Codex, after a change.
RELOADED = "has reloaded"
NOT_RELOADED = "was not reloaded"
ALSO_APPLIED = "also takes"

# Notes on a change.
SHARED = "shared with"
WILL_NOT_START = "will not start"
NO_SUCH_TOOL = "no such tool"
NOT_UNDOABLE = "cannot be undone"
LOG_IN_AGAIN = "log in again"
FILE_MAY_BE_OPEN = "Another program may have the file open"

# Causes that share a code.
BELONGS_AT_TOP = "belongs at the top"
NOT_REGULAR_FILE = "not a regular file"
BATCH_LINE_BREAK = "line break"

# The followed thread, and the other threads.
FOLLOWING_THREAD = "Following the Codex thread"
NO_THREAD = "no thread"
IN_TURN = "in a turn"
PARTIAL_LIST = "may be partial"

# A server's details, and the doctor's report.
VARIABLE_SET = "set"
VARIABLE_NOT_SET = "not set"
IN_DAEMON = "in Codex's daemon"
EDITOR_ENVIRONMENT = "the editor's environment"
DAEMON_NOT_VISIBLE = "cannot be seen"
CONNECTED_SUMMARY = "is connected to it"

# Failures that share the reason `codexError`.
CODEX_TIMEOUT = "did not answer"
CODEX_NOT_INSTALLED = "not installed"
LOGIN_URL_NOT_HTTP = "not an http"

# What precedes the name of the operation in the error log.
INTERNAL_ERROR = "Internal error in"

# The terminal menu.
MENU_CONFIRM_KEY = "y yes"
MENU_UNDO_KEY = "u undo"
MENU_FILTER_KEY = "keep the filter"
MENU_DECLINED = "Not done"
MENU_LOADING_TOOLS = "Asking for the tools"
