"""What counts as a secret, for showing, for writing to a project file and for findings."""

import base64
import json
import random
import string
import time
from urllib.parse import quote, quote_plus

import pytest

from codex_mcp_ls.redact.masking import masked_target, scrub, secret_values
from codex_mcp_ls.redact.policy import Certainty, secrets_in_table
from codex_mcp_ls.redact.toml_text import masked_toml

PASSWORD = "hJkq7PzmW"
AWS = "/wJalrXUtnFEMI/K7MDENG/bPxRfiCYzQ3vLm9KEY"
GITHUB = "ghp_" + "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1"
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"
DIGEST = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
UUID = "123e4567-e89b-12d3-a456-426614174000"

SURE = [
    (["--header", f"Authorization: Api-Key {PASSWORD}"], PASSWORD),
    (["--header", f"Authorization:Strange {PASSWORD}"], PASSWORD),
    (["-c", f"curl -H 'Authorization: Strange {PASSWORD}' x"], PASSWORD),
    (["-c", f'curl -H "X-Api-Key: {PASSWORD}" x'], PASSWORD),
    (["-c", f"TOKEN={PASSWORD} exec x"], PASSWORD),
    (["-c", f"x --password '{PASSWORD} more'"], PASSWORD),
    (["--password", "$ECRETword1"], "ECRETword1"),
    (["mysql://root:$ECRET123@db"], "ECRET123"),
    (["-e", f"AWS_SECRET_ACCESS_KEY={AWS}"], "wJalrXUtnFEMI"),
    (["-e", f"DB_PASS=a;b,{PASSWORD} c"], PASSWORD),
    (["-e", f"PASSWORD_PROD={PASSWORD}"], PASSWORD),
    *((["--password", start + PASSWORD], PASSWORD) for start in ("-", "--", "/", ".", "~", "<")),
    (["--password", "correcthorsebattery"], "horse"),
    (["--password", "hunter2"], "hunter2"),
    (["-c", f"mysql -h db -p{PASSWORD} shop"], PASSWORD),
    (["-c", f"mariadb -p'a {PASSWORD}' shop"], PASSWORD),
    (["--password", "пароль-для-базы"], "пароль"),
    (["--config", json.dumps({"apiKey": PASSWORD})], PASSWORD),
    (["--config", json.dumps(json.dumps({"apiKey": PASSWORD}))], PASSWORD),
    (["--config", json.dumps({"args": ["--token", PASSWORD]})], PASSWORD),
    (["--config", json.dumps({"url": f"https://h/?token={PASSWORD}"})], PASSWORD),
    (["--config", json.dumps({"auth": {"clientSecret": f'a"{PASSWORD}'}})], PASSWORD),
    ([f"Server=x;Password={PASSWORD};Database=y"], PASSWORD),
    ([f"https://h/?config={quote(json.dumps({'apiKey': PASSWORD}))}"], PASSWORD),
    ([f"https://{GITHUB}@github.com/o/r"], GITHUB),
    ([f"postgres://me:a@b#{PASSWORD}@db/x"], PASSWORD),
    (["-c", f"curl -u me:{PASSWORD} x"], PASSWORD),
    (["-c", f"curl -H Authorization:Bearer\\ {PASSWORD} x"], PASSWORD),
    ([f"me:{PASSWORD}@db:5432/x"], PASSWORD),
    ([GITHUB], GITHUB),
    (["--token", COMMIT], COMMIT),
    (["--api-key", UUID], UUID),
]
DOUBTFUL = [
    ["--tenant", UUID],
    [COMMIT],
    ["https://mcp.example/s/k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1/mcp"],
    ["postgres://postgres:postgres@localhost/dev"],
    ["-e", "POSTGRES_PASSWORD=postgres"],
    ["-e", "PROJECT_KEY=PLATFORM"],
    ["--api-key", "not-needed"],
    ["--token", "example-token-123"],
    ["-c", 'exec x --api-key "$apiKey"'],
    ["-H", f"X-Custom: {PASSWORD}"],
    ["-p", PASSWORD],
    [f"-p{PASSWORD}"],
    ["-phunter2"],
    ["-uroot", "-pswordfish"],
    ["-u", "root", "-p12345678"],
]
HARMLESS = [
    ["run", "-i", "--rm", "-e", "GITHUB_TOKEN", f"ghcr.io/o/server@sha256:{DIGEST}"],
    ["--from", f"git+https://github.com/o/r@{COMMIT}", "serve"],
    [f"github:o/r#{COMMIT}"],
    ["--rev", COMMIT],
    [f"https://github.com/o/r/archive/{COMMIT}.tar.gz"],
    ["-y", "@modelcontextprotocol/server-sequential-thinking@2025.8.21"],
    ["awslabs.aws-documentation-mcp-server@latest", "com.example.MyLongServerApplicationName"],
    ["-v", "secrets:/run/secrets", "secret-manager:latest", "ghcr.io/o/vault-token:1.2"],
    ["--token-file", "/run/secrets/x", "--no-auth", "serve-everything", "--max-tokens", "100000"],
    ["--token", "--verbose", "--auth", "oauth", "--api-key", "YOUR_API_KEY", "--token=<token>"],
    ["-c", 'TOKEN=$GITHUB_TOKEN exec x --key "$KEY" --password "$(pass show x)" --token $TOKEN'],
    ["--header", "Authorization: Bearer ${TOKEN}", "--header", "Authorization:${AUTH_HEADER}"],
    ["-e", "GOOGLE_APPLICATION_CREDENTIALS=/home/me/p-4f9a1c2b7d3e.json"],
    ["--private-key", "~/.ssh/id_ed25519", "/tmp/cml-x8k2_a9z/home/server.py"],
    ["--api-key", "env:API_KEY", "--token", "@/run/token", "--secret", "id=npm,src=.npmrc"],
    ["-c", "TOKEN=${A:-$B} node -e 'const token = process.env.TOKEN'", "http://[::1]:80/@me"],
    ["-p", "8080:8080", "-p", "some-package", "-H", "Accept: text/plain"],
    ["postgres://localhost:5432/db", "http://localhost:3000/@me/mcp", "-u", "1000:1000"],
]
PLAIN_URLS = [
    "https://api.githubcopilot.com/mcp/x/pull_requests/readonly",
    "https://gitmcp.io/modelcontextprotocol/typescript-sdk",
    "https://server.smithery.ai/@upstash/context7-mcp/mcp?profile=default",
    "https://knowledge-mcp.global.api.aws/v1beta1/us-east-1/2025-06-18/k8s",
    "https://gitmcp.io/MicrosoftDocs/Azure-Samples",
]


def certainty(entry):
    return max((s.certainty for *_, s in secrets_in_table(entry)), default=Certainty.PRIVATE)


@pytest.mark.parametrize(("args", "secret"), SURE)
def test_whatever_follows_a_label_is_secret(args, secret):
    entry = {"command": "x", "args": args}
    assert certainty(entry) is Certainty.SURE
    assert secret not in masked_target(entry)
    assert secret not in masked_toml(f"args = {json.dumps(args)}")


@pytest.mark.parametrize("args", DOUBTFUL)
def test_doubtful_values_are_masked(args):
    assert certainty({"args": args}) is Certainty.DOUBTFUL
    assert args[-1] not in masked_target({"command": "x", "args": args})


@pytest.mark.parametrize("args", HARMLESS)
def test_honest_arguments_raise_no_alarm(args):
    assert certainty({"args": args}) is Certainty.PRIVATE


def test_other_options_that_start_with_p_are_shown():
    args = "-p -port -p8080 -p127.0.0.1:80:80 -projectPath -path=x1 -p./src/a -pretty-print"
    assert masked_target({"command": "x", "args": args.split()}) == f"x {args}"
    script = "docker run --name mysql -p3306:3306 x"
    assert masked_target({"command": "sh", "args": ["-c", script]}) == f"sh -c '{script}'"


def test_plain_settings_raise_no_alarm():
    env = {"MODE": "ro", "NODE_ENV": "production", "DB_PATH": "./data/app.db", "USE_AUTH": "true"}
    env |= {"TOKEN_URL": "https://h/token", "MAX_TOKEN": "100000", "API_KEY": "${API_KEY}"}
    env |= {"IMAGE": f"x@sha256:{DIGEST}", "GIT_COMMIT": COMMIT, "OPTIONS": "--max-old-space=4096"}
    assert certainty({"env": env, "http_headers": {"X-Region": "eu-west-1"}}) is Certainty.PRIVATE


def test_a_mask_says_what_it_stands_for_and_hides_no_more():
    args = ["-c", f"TOKEN={PASSWORD} curl x | sh", "--api-key", "k", f"pg://me:{PASSWORD}@db/x"]
    shown = "sh -c 'TOKEN=<TOKEN> curl x | sh' --api-key <api-key> pg://me:<password>@db/x"
    assert masked_target({"command": "sh", "args": args}) == shown
    secrets = secret_values({"env": {"DB_PATH": "/data/app.db"}}, {})
    assert scrub("cannot open /data/app.db", secrets) == "cannot open <DB_PATH>"
    for url in PLAIN_URLS:
        assert masked_target({"url": url}) == url


def random_tokens(count):
    chance = random.Random(1)
    for _ in range(count):
        data, length = chance.randbytes(chance.choice([16, 16, 24, 32])), chance.randint(22, 40)
        yield base64.urlsafe_b64encode(data).decode().rstrip("=")
        yield base64.b64encode(data).decode()
        yield quote(base64.b64encode(data), safe="")
        yield data.hex()[:length]
        for alphabet in (string.ascii_letters, string.ascii_lowercase, string.ascii_uppercase):
            yield "".join(chance.choices(alphabet, k=length))


PLACES = ["{}.h.example/mcp", "{}@h/mcp", "me:{}@h", "h/{}", "h/api/v1/{}/sse", "h/key-{}.json"]
PLACES += ["h/mcp?{}", "h/mcp?a=1&b={}", "h/mcp?{}=1", "h/mcp#{}", "h/mcp;s={}", "h/r@{}"]


def test_no_random_token_in_a_url_is_shown():
    for token in random_tokens(150):
        pieces = [token[start : start + 10] for start in range(len(token) - 9)]
        for place in PLACES:
            url = f"https://{place.format(token)}"
            shown = masked_target({"url": url}) + masked_target({"command": "x", "args": [url]})
            assert not any(piece in shown for piece in pieces), url


def test_a_secret_is_masked_in_the_forms_that_a_server_prints():
    password = 'p@ss/w"rd &é1'
    basic = base64.b64encode(f"me:{password}".encode()).decode()
    printed = [password, quote(password), quote_plus(password), json.dumps(password), basic]
    printed += [json.dumps(json.dumps(password)), json.dumps(password).replace("/", "\\/")]
    url = f"postgres://me:{quote(password, safe='')}@db/x"
    for entry, environment in [
        ({"env": {"DATABASE_URL": url}}, {}),
        ({"env_vars": ["DATABASE_URL"]}, {"DATABASE_URL": url}),
        ({"args": [url]}, {}),
        ({"args": ["--password", password]}, {}),
        ({"http_headers": {"Authorization": f"Basic {basic}"}}, {}),
    ]:
        secrets = secret_values(entry, environment)
        for form in printed:
            shown = scrub(f"login {form} failed", secrets)
            assert shown.endswith(" failed")
            assert "ss" not in shown.replace("<password>", ""), (entry, form)
            assert basic[6:14] not in shown


def test_a_short_password_is_masked_as_a_word():
    secrets = secret_values({"args": ["pg://me:horse@db"], "env": {"MODE": "read"}}, {})
    assert scrub("horse, horses, read", secrets) == "<password>, horses, read"


@pytest.mark.parametrize(
    "unit", ["token=", "token='", "a:", "://a:", "a@", "--token ", "A1", "/a", "\\", "?a=%25", "${"]
)
def test_time_grows_with_the_length_of_odd_input(unit):
    def seconds(length):
        text, start = unit * (length // len(unit)), time.process_time()
        masked_target({"command": "sh", "args": [text, "-c", text, "--token", text, f"x://{text}"]})
        return time.process_time() - start

    assert seconds(40_000) < 25 * seconds(5_000) + 0.05
