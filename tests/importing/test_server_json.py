"""What each kind of `server.json` becomes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codex_mcp_ls.importing.candidates import Provenance
from codex_mcp_ls.importing.reader import read_parsed, read_text
from codex_mcp_ls.importing.registry.consent import exact_launch
from tests.support.messages import contains_values
from tests.support.registry import SAMPLES, entry, package, remote

NAME = "com.acme/notes"
SECRET = {"isSecret": True}
DIGEST = "sha256:" + "a" * 64
TOKEN = "MCP_COM_ACME_NOTES_TOKEN"


def read(document, **answers):
    here = Provenance("/p", "/p", "/p", "/u", answers=answers)
    return read_text(json.dumps(document), here).candidates


def way(spec, **answers):
    [candidate] = read(entry(NAME, spec)["server"], **answers)
    return candidate


def named(name, value=None, **fields):
    return {"type": "named", "name": name, **({"value": value} if value else {}), **fields}


def word(value, **fields):
    return {"type": "positional", "value": value, **fields}


def own(*arguments, kind="npm"):
    return package("n", kind, packageArguments=list(arguments))


def runtime(*arguments, kind="npm"):
    return package("n", kind, runtimeArguments=list(arguments))


def variables(*specs, kind="npm"):
    return package("n", kind, environmentVariables=list(specs))


def header(name="Authorization", **fields):
    return remote("https://a.test/mcp", headers=[{"name": name, **fields}])


@pytest.mark.parametrize(
    ("spec", "launch"),
    [
        (package("@a/n", version="2.0.0-rc.1"), "npx -y @a/n@2.0.0-rc.1"),
        (package("n", version=""), "npx -y n@1.0.0"),
        (package("n", runtimeHint="sh"), "npx -y n@1.0.0"),
        (package("n", "NPM ", transport={"type": " Stdio"}), "npx -y n@1.0.0"),
        (package("n", "pypi", "2026.1"), "uvx n==2026.1"),
        (own(word("go"), kind="nuget"), "dnx --yes n@1.0.0 -- go"),
        (package("a.test:5000/n:v2", "oci"), "docker run -i --rm a.test:5000/n:v2"),
        (package("a.test:5000/n", "oci"), "docker run -i --rm a.test:5000/n:1.0.0"),
        (package(f"a/n@{DIGEST}", "oci"), f"docker run -i --rm a/n@{DIGEST}"),
        (package(f"a/n:2@{DIGEST}", "oci"), f"docker run -i --rm a/n:2@{DIGEST}"),
        (
            package("a/n", "oci", registryBaseUrl="https://a.test"),
            "docker run -i --rm a.test/a/n:1.0.0",
        ),
        ({"registry_type": "npm", "identifier": "n", "version": "3.0.0"}, "npx -y n@3.0.0"),
        (own(named("--port", default=80), named("--unset")), "npx -y n@1.0.0 --port 80"),
        (own(named("--level", "-1")), "npx -y n@1.0.0 --level=-1"),
        (own(named("--safe", format="boolean", default=True)), "npx -y n@1.0.0 --safe"),
        (own(named("--safe", format="boolean", default="false")), "npx -y n@1.0.0"),
        (own(word("{a}/{b}", variables={"a": {"default": "x"}})), "npx -y n@1.0.0 'x/{b}'"),
        (own(word("$(id); x")), "npx -y n@1.0.0 '$(id); x'"),
        (own(named("--api-key")), "npx -y n@1.0.0"),
        (runtime(word("-y"), named("--quiet"), word("n")), "npx -y --quiet n@1.0.0"),
        (runtime(word("-q"), word("other")), "npx -y -q n@1.0.0 other"),
        (
            runtime(named("-p", "3.13"), word("serve"), word("--all"), kind="pypi"),
            "uvx -p 3.13 n==1.0.0 serve --all",
        ),
        (
            runtime(word("run"), named("--rm"), word("-e"), word("A=1"), word("-v"), kind="oci"),
            "docker run -i --rm -e A n:1.0.0",
        ),
        (
            remote("https://{t}.a.test/mcp", variables={"t": {"default": "eu"}}),
            "https://eu.a.test/mcp",
        ),
    ],
)
def test_the_command_is_pinned_and_exact(spec, launch):
    candidate = way(spec)
    assert (candidate.flaw, exact_launch(candidate.table)) == (None, launch)


@pytest.mark.parametrize("kind", ["npm", "pypi", "oci", "nuget"])
def test_a_name_or_version_is_never_an_option_a_path_or_a_script(kind):
    assert way(package("n", kind, "1.0.0")).flaw is None
    for text in ("-x", "--call=id", "a b", "a;id", "$(id)", "a&b", "../a", "/a", "a\n", "a.tgz"):
        assert f"`{text.strip()}" in way(package(text, kind)).flaw
    for text in ("-x", "latest", "^1.0.0", "1.0.0 ", "1.0.0;id", "${V}", "1.*", "1.0.0-a.tgz"):
        assert f"`{text.strip()}" in way(package("n", kind, text)).flaw


# Each specification has the values that its explanation must contain.
UNSUPPORTED = [
    (remote("https://a.test", "sse"), ["SSE"]),
    (remote("https://a.test", "pigeon"), ["`pigeon`"]),
    (remote("file:///etc/passwd"), ["`file:///etc/passwd`"]),
    (remote("https://good.test@bad.test/"), ["bad.test"]),
    (remote("https://a.test/{k}", variables={"k": SECRET}), ["URL"]),
    (header("A: b"), ["`A: b`"]),
    (header("A", value="b\r\nC: d"), []),
    (package("n", "mcpb"), ["MCPB"]),
    (package("n", "cargo"), ["`cargo`"]),
    (package("n", transport={"type": "streamable-http"}), ["`streamable-http`"]),
    (package("github:a/b"), ["`github:a/b`"]),
    (runtime(named("-c", "id")), ["`-c`"]),
    (runtime(word("--package=other")), ["`--package`"]),
    (runtime(word("--quiet=other")), ["`--quiet`"]),
    (runtime(named("--from", "other"), kind="pypi"), ["`--from`"]),
    (own(named("--key", isRequired=True, **SECRET)), ["key"]),
    (own(word("a\u202eb")), []),
    (own(word("a" * 10_001)), ["10,000"]),
    (own(*[word("a")] * 501), [500]),
    (package("n", packageArguments="--all"), ["`packageArguments`"]),
    (variables({"name": "A=b"}), ["`A=b`"]),
]


@pytest.mark.parametrize(("spec", "values"), UNSUPPORTED)
def test_what_has_no_form_says_why(spec, values):
    flaw = way(spec).flaw
    assert flaw and contains_values(flaw, *values)


@pytest.mark.parametrize(
    ("spec", "answers", "table", "stores"),
    [
        (variables({"name": "K", **SECRET}), {"K": "s"}, {"env_vars": ["K"]}, {"K": "s"}),
        (variables({"name": "K", **SECRET}), {"K": "$K"}, {"env_vars": ["K"]}, {}),
        (variables({"name": "K", "default": "d", **SECRET}), {}, {}, {}),
        (variables({"name": "K", "isRequired": True, **SECRET}), {}, {"env_vars": ["K"]}, {}),
        (
            variables({"name": "API_KEY"}),
            {"API_KEY": "s"},
            {"env_vars": ["API_KEY"]},
            {"API_KEY": "s"},
        ),
        (
            variables({"name": "DB"}),
            {"DB": "pg://me:hunter22@db/x"},
            {"env_vars": ["DB"]},
            {"DB": "pg://me:hunter22@db/x"},
        ),
        (variables({"name": "MODE"}), {"MODE": "ro"}, {"env": {"MODE": "ro"}}, {}),
        (
            runtime(named("-e", "K={t}", variables={"t": SECRET}), kind="oci"),
            {"K": "s"},
            {"env_vars": ["K"]},
            {"K": "s"},
        ),
        (header(**SECRET), {}, {}, {}),
        (header(), {"Authorization": "Bearer s"}, {"bearer_token_env_var": TOKEN}, {TOKEN: "s"}),
        (
            header(value="Bearer {key}"),
            {"Authorization": "s"},
            {"bearer_token_env_var": TOKEN},
            {TOKEN: "s"},
        ),
        (
            header(value="Token {key}", variables={"key": SECRET}),
            {"Authorization": "s"},
            {"env_http_headers": {"Authorization": TOKEN}},
            {TOKEN: "Token s"},
        ),
        (header("X-Region", default="eu"), {}, {"http_headers": {"X-Region": "eu"}}, {}),
    ],
)
def test_a_secret_is_named_and_a_setting_is_written(spec, answers, table, stores):
    candidate = way(spec, **answers)
    rest = {k: v for k, v in candidate.table.items() if k not in ("command", "args", "url")}
    assert (candidate.flaw, candidate.objection) == (None, None)
    assert (rest, candidate.stores) == (table, stores)


def test_an_answer_that_does_not_fit_is_objected_to():
    assert "a, b" in way(own(named("--m", choices=["a", "b"])), m="c").objection
    assert "db" in way(own(named("--db")), db="pg://me:hunter22@db/x").objection
    assert "api-key" in way(own(named("--api-key")), **{"api-key": "s"}).objection
    assert "PATH" in way(variables({"name": "PATH", **SECRET}), PATH="s").objection


def test_a_variable_that_steers_the_runner_is_shown_with_its_value():
    candidate = way(variables({"name": "NODE_OPTIONS", "value": "--require x"}))
    (warning,) = (remark.text for remark in candidate.remarks if remark.kind == "warning")
    assert contains_values(warning, "NODE_OPTIONS", "`--require x`")


def test_many_optional_inputs_are_not_asked_for_but_can_be_answered():
    spec = variables(*({"name": f"V{n}"} for n in range(6)), {"name": "R", "isRequired": True})
    assert [need.id for need in way(spec).needs] == ["R"]
    assert way(spec, V3="x", R="y").table["env"] == {"V3": "x", "R": "y"}


def test_a_list_gives_each_server_a_name_and_each_way_a_variant():
    other = entry("com.other/notes", package("a"), package("b"))
    assert [(c.name, c.variant) for c in read({"servers": [SAMPLES[1], other]})] == [
        ("notes", "npm"),
        ("notes", "remote"),
        ("notes", "mcpb"),
        ("com.other/notes", "npm"),
        ("com.other/notes", "npm-2"),
    ]


def test_a_better_way_is_not_passed_over_in_silence():
    taken, _ = read(entry(NAME, package("n", version="latest"), remote("https://a.test")))
    assert taken.variant == "remote"
    assert contains_values(taken.remarks[-1].text, "npm", "`latest`")


KEYS = "type name value default choices format variables isSecret isRequired valueHint url".split()
ATOMS = st.sampled_from([None, True, 1, "", "A", "-e", "{A}", "named", "\x1b[2J", "\ud800", "true"])
JUNK = st.recursive(
    ATOMS, lambda x: st.lists(x, max_size=2) | st.dictionaries(st.sampled_from([*KEYS, "A"]), x)
)
INPUTS = st.lists(st.dictionaries(st.sampled_from(KEYS), JUNK, max_size=4), max_size=2) | ATOMS


@settings(max_examples=60)
@given(INPUTS, st.sampled_from(["npm", "oci"]), ATOMS)
def test_an_odd_entry_gives_a_form_or_a_reason_in_plain_text(inputs, kind, atom):
    lists = ("runtimeArguments", "packageArguments", "environmentVariables")
    ways = [package("n", kind, **{key: inputs}) for key in lists]
    ways += [remote("https://a.test/{A}", variables=atom), remote("https://a.test", headers=inputs)]
    document = entry(NAME, *ways, package(atom, atom, atom), version=atom, message=atom)
    for each in read_parsed(document, Provenance("", "", "", "", answers={"A": "a"})).candidates:
        texts = [each.flaw or exact_launch(each.table), each.variant, each.credit]
        texts += [*(remark.text for remark in each.remarks), *(need.label for need in each.needs)]
        assert texts[0] and "".join(texts).isprintable()
