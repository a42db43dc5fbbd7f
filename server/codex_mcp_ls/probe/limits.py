"""The bounds on what one server can cost us."""

# Codex's own, which decide whether a server works there.
DISCOVER_SECONDS = 10
MAX_PAGES = 100
MAX_ITEMS = 2048
MAX_NESTING = 127
HELPER_SECONDS = 10
MAX_HELPER_BYTES = 64 * 1024
HTTP_RETRY_SECONDS = (0.25, 1.0)

# Ours. Bytes are counted for each of stdout, stderr and the decoded HTTP bodies of one connection,
# and lines for stdout and event streams.
MAX_BYTES = 16 * 1024 * 1024
MAX_LINES = 20_000
MAX_TAIL_CHARACTERS = 4000
MAX_MESSAGE_CHARACTERS = 400
MAX_CALL_CHARACTERS = 64_000

# The longest that we listen past a start-up timeout, to learn how much time the server needs.
OVERTIME_SECONDS = 2.0
# For each small thing that is nice to have: an exit code, a clean exit, an ended HTTP session.
GRACE_SECONDS = 0.5

# How long a trial by Codex waits for other probes to join it, for a recorded answer, and for each
# of its own steps.
GATHERING_SECONDS = 0.5
REPLAY_SECONDS = 5
TRIAL_STEP_SECONDS = 20
