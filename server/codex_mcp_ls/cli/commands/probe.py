"""The `probe` command."""

from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.advice import with_advice
from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.options import JSON
from codex_mcp_ls.cli.output import Style, paint, print_json, say
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.probe import ProbeAllParams, probe_all
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import evidence
from codex_mcp_ls.workspace.services import ProgressStep, Services

_SKIPPED: tuple[str, Style] = "skipped", "warning"
_VERDICTS: dict[bool | None, tuple[str, Style]] = {
    True: ("ok", "good"),
    False: ("FAILED", "bad"),
    None: ("unknown", "warning"),
}


@command(
    Option(
        "names",
        metavar="NAME",
        nargs="*",
        help="The servers; by default every enabled one",
        complete=completers.servers,
    ),
    flag("--required", help="Only the required servers"),
    JSON,
    flag("-y", "--yes", help="Also start the servers of a project that is not trusted"),
    examples=["probe", "probe docs browser --json"],
)
def run(arguments: Namespace) -> int:
    """Start servers as Codex would, and say what happens."""

    def show(step: ProgressStep) -> None:
        if not arguments.json and isinstance(step.result, ProbeReport):
            say(_text(step.result, arguments))

    async def work(services: Services) -> int:
        names, required = tuple(arguments.names), arguments.required
        params = ProbeAllParams(names=names, required=required, confirmed=arguments.yes)
        reports = await perform(probe_all, services._replace(progress=show), params)
        if arguments.json:
            print_json(reports)
        elif len(reports.results) != 1 or reports.reason or not services.workspace.saved.loads:
            say(reports.message)
        return int(reports.failed)

    return in_application(arguments, work)


def _text(report: ProbeReport, arguments: Namespace) -> str:
    verdict, style = _SKIPPED if report.reason else _VERDICTS[report.ok]
    message = with_advice(report.message, report.reason, arguments)
    lines = f"{paint(verdict.ljust(7), style)} {plain(report.name)}: {message}".split("\n")
    lines += evidence(report) if not report.ok else ()
    lines += [report.advice] if report.advice else []
    lines += ["To go on, add --yes."] if report.confirm else []
    return "\n        ".join(lines)
