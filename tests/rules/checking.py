"""Findings and fixes for one text, with the real Codex to judge the result."""

from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.rules.checker import locate
from codex_mcp_ls.rules.findings import Offer
from codex_mcp_ls.toml.changes import apply_changes
from codex_mcp_ls.workspace.workspace import Workspace
from tests.support.plans import all_fixed


class Checked:
    def __init__(self, box, text=None, file=None):
        self.box, self.file = box, file or box.config
        if text is not None:
            box.write(self.file, text)
        self.workspace = Workspace(box.context(), Options(), {})
        self.document = self.workspace.saved.files[str(self.file)].document
        is_ignored = not self.workspace.saved.files[str(self.file)].active
        snapshot = self.workspace.as_shown(trust_all=is_ignored)
        self.findings = [f.with_remedies(snapshot) for f in self.workspace.findings(str(self.file))]

    @property
    def codes(self):
        return [finding.code for finding in self.findings]

    def line(self, finding):
        return self.document.line_and_column(locate(self.document, finding)[0])[0]

    def apply(self, index=0):
        """Apply `remedies[index]`, save, and check again."""
        fix = self.remedies[index]
        if isinstance(fix, Offer):
            result = self.box.cli(fix.request, *fix.params.values())
            assert result.returncode == 0, result.stderr
            return Checked(self.box, file=self.file)
        layer = self.workspace.saved.files[fix.file or str(self.file)]
        self.box.write(layer.path, apply_changes(layer.document, fix.changes).text)
        return Checked(self.box, file=self.file)

    @property
    def remedies(self):
        """The fixes and offers of all findings, in the order in which an editor lists them."""
        return [remedy for f in self.findings for remedy in (*f.fixes, *f.offers)]

    def fix_all(self):
        fixed = all_fixed(self.workspace, str(self.file))
        return Checked(self.box, fixed.text, self.file)


def in_codex(box, name):
    """The settings that the real Codex holds for a server, without the empty ones."""
    server = box.codex_server(name)
    return {key: v for key, v in (server | server["transport"]).items() if v not in (None, [], {})}
