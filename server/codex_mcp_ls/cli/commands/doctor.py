"""The `doctor` command."""

from argparse import Namespace

from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import JSON, OPTIONAL_NAME
from codex_mcp_ls.cli.output import Style, paint, print_json, say
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.doctor import DoctorParams, doctor
from codex_mcp_ls.features.triage.layout import lines_of
from codex_mcp_ls.workspace.services import Services

_STYLES: dict[str, Style] = {
    "error": "bad",
    "warning": "warning",
    "ok": "good",
    "heading": "heading",
    "cure": "name",
}


@command(OPTIONAL_NAME, JSON, examples=["doctor", "doctor browser"])
def run(arguments: Namespace) -> int:
    """Find out why a server or its tools are missing, and what to do. This may start servers."""

    async def work(services: Services) -> int:
        diagnosis = await perform(doctor, services, DoctorParams(name=arguments.name))
        if arguments.json:
            print_json(diagnosis)
        else:
            lines = lines_of(diagnosis)
            say(*(paint(x.lead, _STYLES.get(x.role, "faint")) + x.rest for x in lines))
        return int(diagnosis.failed)

    return in_application(arguments, work)
