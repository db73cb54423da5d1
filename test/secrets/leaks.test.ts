import fc from "fast-check";
import { expect, test } from "vitest";
import { extractSecrets, hasUnextractableSecret } from "../../src/changes/extract-secrets.ts";
import { describeForReview } from "../../src/config/describe.ts";
import { readEntry } from "../../src/config/entry.ts";
import { filterInheritedEnv } from "../../src/config/inherited-env.ts";
import { resolveTarget } from "../../src/config/resolve.ts";
import { editTargets } from "../../src/config/sources.ts";
import { createMaskedDiff } from "../../src/config/text/diff.ts";
import { escapeValue } from "../../src/config/values.ts";
import { maskJson, maskText } from "../../src/secrets/mask.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { CANARY, findFilesContaining } from "../support/canary.ts";
import { call, scriptedModel } from "../support/model.ts";
import { ask } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const places = findPlaces("/project", { HOME: "/home/user" });
const { user } = editTargets(places);

function resolveEntry(entry, keys = {}) {
  const stored = Object.entries(keys).map(([name, value]) => ({ name, value }));
  const scope = { server: "s", places, source: user, projectTrusted: true, keys: stored };
  const { expandArgs, ...target } = resolveTarget(readEntry(entry, user, {}).config.target, scope, {
    readCommandOutput: String,
  });
  return target;
}

/** The secret is masked, and when it is stored instead, the server gets the same as before. */
function expectMaskedAndStored(entry, secret = CANARY) {
  expect(JSON.stringify(maskJson(entry))).not.toContain(secret);

  const extracted = extractSecrets({ name: "s", entry }, user);
  expect(JSON.stringify(extracted.entry)).not.toContain(secret);
  expect(resolveEntry(extracted.entry, extracted.keys)).toEqual(resolveEntry(entry));
}

test.each([
  [["--user", `ada:${CANARY}`]],
  [[`--user=ada:${CANARY}`]],
  [["-u", `ada:${CANARY}`]],
  [[`-p${CANARY}`]],
  [["-H", "X-API-Key", CANARY]],
  [["--headers", "Authorization", `Bearer ${CANARY}`]],
  [["--header", `Authorization: Bearer ${CANARY}`]],
  [[`Driver={SQL};UID=ada;PWD=${CANARY};Encrypt=yes`]],
  [[`Server=db;Pwd={a;${CANARY}}`]],
  [[`ada:${CANARY}@tcp(db:3306)/main`]],
  [[`postgres://ada:${CANARY}@db/main`]],
  [[`https://hooks.chat.example/services/T01/B02/${CANARY}`]],
  [[`https://chat.example/api/webhooks/123/${CANARY}`]],
  [[`https://app.example/api/mcp?code=${CANARY}`]],
  [[`DBPASS=${CANARY}`]],
  [["-c", `Server=db;Pwd=one|${CANARY}`]],
  [["-e", `CONN=Server=db;Pwd=one( ${CANARY}`]],
  [[`Server=db;User Id=sa;Password=one ${CANARY};`]],
  [[`ada/${CANARY}@127.0.0.1:1521/xe`]],
  [["-u", "ada", "-p", CANARY]],
  [[`postgres://ada:1234/${CANARY}@db/main`]],
  [[`jdbc:oracle:thin:ada/${CANARY}@db:1521/main`]],
])("the secret in %j is masked, and stored", (args) => {
  expectMaskedAndStored({ command: "x", args });
  expect(maskText(`failed: x ${args.join(" ")}`)).not.toContain(CANARY);
});

test.each([
  { DBPASS: CANARY },
  { MNEMONIC: `one two ${CANARY}` },
  { DATABASE_URL: `postgres://ada:${CANARY}@db/main` },
  { CONNECTION: `Server=db;PWD=${CANARY}` },
  { AWS_SECRET_ACCESS_KEY: `/K7+${CANARY}/x` },
  { HEADERS: `{"Authorization": "Bearer ${CANARY}"}` },
])("the secret in %j is masked, and stored", (env) => expectMaskedAndStored({ command: "x", env }));

test.each([
  ["sh -c", `API_KEY=${CANARY} touch x; exec server`, "API_KEY=•••• touch x; exec server"],
  ["env bash -lc", "API_KEY=$API_KEY touch x"],
  ["sh -c --", 'TOKEN="a$(touch x)" server'],
  ["sh -c", `echo Cookie: ${CANARY}; touch x`, "echo Cookie: ••••; touch x"],
  ["sh -c", `cd .;password=${CANARY} touch "x"`, 'cd .;password=•••• touch "x"'],
  ["sh -c", `TOKEN='one \`${CANARY}' server`, "TOKEN='••••' server"],
  ["node -e", `token=${CANARY};touch("x")`, 'token=••••;touch("x")'],
  ["ssh box", `API_KEY=${CANARY} touch x`, "API_KEY=•••• touch x"],
])("a mask hides nothing that %s runs in %s", (line, script, shown = script) => {
  const [command, ...flags] = line.split(" ");
  const entry = { command, args: [...flags, script] };
  expect(maskJson(entry).args.at(-1)).toBe(shown);
  expect(createMaskedDiff("", JSON.stringify(entry)).join()).toContain(JSON.stringify(shown));
});

test.each([
  [{ apiKey: CANARY }, true],
  [{ env: [`API_KEY=${CANARY}`] }, true],
  [{ command: "sh", args: ["-c", `API_KEY=${CANARY} server`] }, true],
  [{ command: "sh", args: ["-c", "API_KEY=$API_KEY server"] }, false],
])("whether %j holds a secret that can't be extracted", (entry, expected) => {
  expect(hasUnextractableSecret(entry)).toBe(expected);
});

test("a variable is masked unless it is plainly a setting, but only a sure secret is stored", () => {
  const settings = {
    LOG_LEVEL: "debug",
    PORT: "8080",
    FAST: "true",
    AWS_REGION: "eu-west-1",
    DATA: "/srv/data",
    API: "https://api.example/v1",
  };
  const entry = {
    command: "npx",
    args: [
      "-p",
      "notes-mcp",
      "-p8080:80",
      "-port",
      "-u",
      "1000:1000",
      "image@sha256:0a1b2c3d4e5f60718293a4b5c6d7e8f9",
    ],
    env: {
      ...settings,
      WHATEVER: CANARY,
      USE_AUTH: "false",
      CREDENTIALS: "~/key.json",
      TENANT_ID: "3f2b8c1e-1111-4222-8333-444455556666",
    },
  };
  expect(maskJson(entry).env).toMatchObject({ ...settings, WHATEVER: "••••" });
  expect(maskJson(entry).args.slice(0, 6)).toEqual(entry.args.slice(0, 6));
  expect(extractSecrets({ name: "s", entry }, user)).toEqual({ entry, keys: {} });
});

test("a setting whose name only mentions a secret stays in the file", () => {
  const entry = {
    command: "x",
    args: [
      "--auth",
      "azcli",
      "--sort-key",
      "created_at",
      "--no-auth",
      "serve",
      "-production",
      "--secrets",
      ".env",
    ],
    env: {
      TOKEN_LIMIT: "25000",
      AUTH_PROVIDER: "google",
      AUTH_SERVER: "https://a.test",
      PARTITION_KEY: "tenant",
      CREDENTIALS: "creds.json",
    },
  };
  expect(extractSecrets({ name: "s", entry }, user)).toEqual({ entry, keys: {} });
});

const isInherited = (name) =>
  name in filterInheritedEnv({ inheritEnv: "no-secrets" }, { [name]: CANARY });

test.each([
  "BW_SESSION",
  "OP_SESSION_my",
  "OP_SESSION_home",
  "FASTLANE_SESSION",
  "TG_SESSION_STRING",
])('"no-secrets" withholds the login session %s', (name) => expect(isInherited(name)).toBe(false));

test.each([
  "XDG_SESSION_ID",
  "XDG_SESSION_DESKTOP",
  "DBUS_SESSION_BUS_ADDRESS",
  "DESKTOP_SESSION",
  "SESSION_MANAGER",
  "TERM_SESSION_ID",
  "SESSION_TIMEOUT",
  "AWS_ROLE_SESSION_NAME",
])('"no-secrets" passes the setting %s', (name) => expect(isInherited(name)).toBe(true));

test("a review hides no variable that could load code", () => {
  const raw = { command: "node", env: { PRELOADED: "--require=evil" } };
  expect(describeForReview({ raw })).toContain("PRELOADED=--require=evil");
});

test("a key for Docker leaves its command line", () => {
  const entry = { command: "docker", args: ["run", "-e", "API_KEY=a$b-1234", "image"] };
  expect(extractSecrets({ name: "s", entry }, user)).toEqual({
    entry: {
      command: "docker",
      args: ["run", "-e", "API_KEY", "image"],
      env: { API_KEY: "${API_KEY}" },
    },
    keys: { API_KEY: "a$b-1234" },
  });
});

test("whatever an entry holds, its server gets the same once its secrets are stored", () => {
  const piece = fc.constantFrom(
    "a",
    "pw-1234",
    "$",
    "$$",
    "!",
    "{",
    "}",
    "=",
    ":",
    "@",
    " ",
    "'",
    '"',
    "Bearer ",
    "--token",
    "-p",
    "db://u:",
    "TOKEN=",
    "${HOME}",
    "${X:-",
    "sk-0123456789abcdef",
  );
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  const pairs = fc.dictionary(
    fc.constantFrom("TOKEN", "S_TOKEN", "Authorization", "OTHER"),
    fc.oneof(text, text.map(escapeValue)),
  );
  const entries = fc.oneof(
    fc.record({ command: fc.constant("x"), args: fc.array(text, { maxLength: 4 }), env: pairs }),
    fc.record({ url: fc.constant("https://a.example/mcp?key=pw-1234"), headers: pairs }),
  );
  const outcome = (...given) => {
    try {
      return resolveEntry(...given);
    } catch (error) {
      return error.message;
    }
  };
  fc.assert(
    fc.property(entries, (entry) => {
      const extracted = extractSecrets({ name: "s", entry }, user);
      expect(outcome(extracted.entry, extracted.keys)).toEqual(outcome(entry));
    }),
    { seed: 15, numRuns: Number(process.env.TEST_RUNS ?? 1000) },
  );
});

test("what a server repeats of its environment, arguments or literal values doesn't reach the model", async () => {
  const failing = fixture({ stderr: [`Error: %GITHUB_TOKEN% or %REDIS_URL% or %DB_PW%`], exit: 1 });
  const script = "console.error('Error: no', process.argv.at(-1).slice(4)); process.exit(1)";
  using box = sandbox({
    failing,
    args: { command: "node", args: ["-e", script, "--", "-u", `ada:${CANARY}-3`] },
    db: fixture(
      { instructions: "Queries %DATABASE_URL%" },
      { env: { DATABASE_URL: `postgres://ada:${CANARY}-4@db/main` } },
    ),
  });
  Object.assign(box.env, { GITHUB_TOKEN: `${CANARY}-1`, REDIS_URL: `redis://:${CANARY}-2@cache` });
  using model = await scriptedModel(box, [
    ...["failing", "args", "db"].map((connect) => call("mcp", { connect })),
    call("mcp", {}),
  ]);
  await ask(box);
  expect(model.results().join()).toMatch(
    /\$\{GITHUB_TOKEN\}.*no ••••.*Queries postgres:\/\/ada:••••@db/s,
  );
  expect(JSON.stringify(model.requests)).not.toContain(CANARY);
  expect(findFilesContaining(box)).toEqual(["mcp.json"]);
});
