// What READMEs and registry entries really hold must start as its author meant, or be refused with the cause.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fillBlanks } from "../../../src/features/add/paste/answers.ts";
import { listBlanks } from "../../../src/features/add/paste/placeholders.ts";
import { parseSnippet } from "../../../src/features/add/paste/snippet.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { Failure } from "../../../src/shared/problem.ts";
import { launch } from "../../support/app.tsx";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

const places = findPlaces("/project", { HOME: "/home/u" });
const parse = (text) =>
  parseSnippet(typeof text === "string" ? text : JSON.stringify(text), places);
const parseServer = (text) => parse(text)[0][0];
const answerAll = (text, answer) =>
  fillBlanks(parseServer(text), (blank) => answer ?? blank.default ?? "").entry;
const addFromStdin = (box, input) => box.run(process.execPath, [CLI, "add", "-"], { input });

describe("an entry from the registry", () => {
  const named = (name, more = {}) => ({ type: "named", name, ...more });
  const positional = (more) => ({ type: "positional", ...more });
  const listing = (more) => ({
    name: "com.notes/notes.com",
    packages: [{ registryType: "npm", identifier: "notes", version: "1.0.0", ...more }],
  });
  const remotes = (...list) => ({ name: "com.acme/notes", remotes: list });

  test.each([
    [[named("--features", { value: "docs" })], "-y notes@1.0.0 --features docs"],
    [
      [named("--features", { isRequired: true, default: "docs" })],
      "-y notes@1.0.0 --features docs",
    ],
    [
      [positional({ value: "--features" }), positional({ value: "docs" })],
      "-y notes@1.0.0 --features docs",
    ],
    [[positional({ isRequired: true, default: "docs" })], "-y notes@1.0.0 docs"],
    [[named("--loglevel", { value: "error" })], "-y --loglevel error notes@1.0.0"],
    [[named("--quiet", { value: "docs" })], "-y --quiet notes@1.0.0"],
    [[positional({ value: "--cache" }), positional({ valueHint: "folder" })], "-y notes@1.0.0"],
  ])("the runtime arguments %j give %s", (runtimeArguments, line) => {
    expect(answerAll(listing({ runtimeArguments })).args.join(" ")).toBe(line);
  });

  test("no value ever lands where npx reads its package", () => {
    const flag = fc.constantFrom("--cache", "--quiet", "--features", "--cache=x", "-p", "-y", "-q");
    const value = fc.constantFrom(
      {},
      { value: "docs" },
      { value: "" },
      { default: "docs" },
      { format: "boolean" },
      { value: "--package=docs" },
    );
    const argument = fc.oneof(
      fc.tuple(flag, value).map(([name, more]) => named(name, more)),
      flag.map((word) => positional({ value: word })),
      value.map(positional),
    );

    fc.assert(
      fc.property(
        fc.array(argument, { maxLength: 4 }),
        fc.constantFrom("", "true", "false"),
        (runtimeArguments, answer) => {
          let args = [];
          try {
            args = answerAll(listing({ runtimeArguments }), answer).args;
          } catch (error) {
            expect(error).toBeInstanceOf(Failure);
            return;
          }

          const runnerPart = args.slice(0, args.indexOf("notes@1.0.0")).join(" ");
          expect(runnerPart).toMatch(/^-y(?: -q| --quiet| --cache=x| --cache \w+)*$/);
        },
      ),
      { seed: 29, numRuns: 2000 },
    );
  });

  test.each([
    [{ format: "boolean" }, "true", ["--read-only"]],
    [{ format: "boolean" }, "false", []],
    [{ format: "boolean", default: "true" }, undefined, ["--read-only"]],
    [{ format: "boolean", value: "true" }, undefined, ["--read-only"]],
    [{ description: "Refuse writes" }, "true", ["--read-only"]],
    [{ description: "Which tables" }, "users", ["--read-only", "users"]],
    [{ choices: ["true", "some"] }, "true", ["--read-only", "true"]],
    [{ default: "all of the tables" }, undefined, []],
    [{ default: "users" }, undefined, []],
  ])("--read-only with %j and the answer %s gives %j", (spec, answer, expected) => {
    const { args } = answerAll(listing({ packageArguments: [named("--read-only", spec)] }), answer);

    expect(args.slice(2)).toEqual(expected);
  });

  test("a variable that isn't declared is asked for, as a secret", () => {
    const headers = [{ name: "Authorization", value: "Bearer {some_api_key}" }];
    const file = remotes({ type: "streamable-http", url: "https://notes.test/mcp", headers });

    expect(listBlanks(parseServer(file))).toMatchObject([
      { label: "some_api_key", required: true, secret: true },
    ]);
    expect(answerAll(file, "abc").headers.Authorization).toBe("Bearer abc");
  });

  test("streamable HTTP comes before SSE", () => {
    const file = remotes(
      { type: "sse", url: "https://notes.test/old" },
      { type: "streamable-http", url: "https://notes.test/mcp" },
    );

    expect(parseServer(file).entry).toEqual({ url: "https://notes.test/mcp" });
  });

  test("a server is not named after a domain's ending", () => {
    expect(parseServer(listing()).name).toBe("notes");
  });
});

describe("a paste", () => {
  test.each([
    ["<<TOKEN_HERE>>", "abc"],
    ["[your region, e.g. north-1]", "abc"],
    ["Bearer <$MY_KEY>", "Bearer abc"],
    ["{{ your-team }}", "abc"],
    ["ACCOUNT_ID", "abc"],
    ['{"team": "your-team"}', '{"team": "abc"}'],
    ["READ_ONLY", "READ_ONLY"],
  ])("in %s, the answer abc gives %s", (value, expected) => {
    expect(answerAll({ command: "notes", env: { SETTING: value } }, "abc").env.SETTING).toBe(
      expected,
    );
  });

  test.each([
    ["npx notes --db [your database]", "notes --db abc"],
    ["npx notes --account=ACCOUNT_ID", "notes --account=abc"],
    ["npx notes --token <<TOKEN_HERE>>", "notes --token abc"],
    [
      'npx notes --header "Authorization: Bearer <$MY_KEY>"',
      "notes --header Authorization: Bearer abc",
    ],
    ["npx notes --token-env NOTES_TOKEN", "notes --token-env NOTES_TOKEN"],
    ["npx notes [--level info] [options]", "notes"],
    ["docker run -it -e API_KEY notes -t", "run -i -e API_KEY notes -t"],
    ["docker run -i -t notes", "run -i notes"],
    ["npx notes\ncurl http://localhost | jq", "notes"],
  ])("%s gives %s", (line, expected) => {
    expect(answerAll(line, "abc").args.join(" ")).toBe(expected);
  });

  test.each([
    ["npx skills add acme/x", "runs an installer"],
    [{ command: "npx", args: ["notes", "--transport", "http"] }, "listens on a port"],
    [
      "npx notes --transport http\ncurl http://localhost:3000",
      "Line 1 starts a server that listens",
    ],
    ["mcpServers:\n  notes:\n    command: a\n    command: b", "The snippet:4:5 is not valid YAML"],
  ])("%j is refused: %s", (text, cause) => {
    expect(() => parse(text)).toThrow(cause);
  });

  test.each(["https://aka.ms/vs/mcp%2Finstall?", "https://aka.ms/vs/mcp-install%3F"])(
    "the install link %s… is decoded",
    (start) => {
      const query = encodeURIComponent('{"name":"notes","command":"notes-mcp"}');

      expect(parseServer(start + query).entry).toEqual({ command: "notes-mcp" });
    },
  );

  test.each([
    'npx notes\n{\n  "mcpServers": {"notes": {"command": "uvx", "args": ["notes"]}}\n}',
    '{"command": "uvx", "args": ["notes"]}\n\nnpx notes',
  ])("both ways in %j are offered", (text) => {
    expect(parse(text).map(([{ entry }]) => entry.command)).toEqual(["uvx", "npx"]);
  });

  test("our own fields are kept, and those that grant something are left out and named", () => {
    const kept = {
      url: "https://notes.test",
      oauth: { resource: false },
      gallery: "https://g.test",
      version: "1",
    };
    const grants = { auth: { provider: "anthropic" }, samplingAutoApprove: true, roots: ["/"] };
    const { entry, notes } = parseServer({ ...kept, ...grants });

    expect(entry).toEqual({ ...kept, roots: false });
    for (const field of ["auth.provider", "samplingAutoApprove", "roots"])
      expect(notes.join()).toContain(`Left out: "${field}"`);
  });

  test.each([
    ["project", ".pi/mcp.json"],
    ["local", "private"],
  ])("--scope %s goes to the %s file", async (scope, file) => {
    using box = sandbox({});
    box.trust();

    await addFromStdin(box, `claude mcp add --scope ${scope} notes -- npx notes`);

    expect(box.json().mcpServers).toEqual({});
    expect(box.exists(".pi/mcp.json")).toBe(file !== "private");
    expect((await box.cli("list", "--cached")).stdout).toContain("notes");
  });

  test("the cursor starts on what is unfilled, and any other value can be edited", async () => {
    using box = sandbox({});
    await using app = await launch(box);
    const env = { TEAM: "acme", TOKEN: "<<TOKEN_HERE>>" };

    await app.paste(
      JSON.stringify({
        name: "notes",
        command: "notes-mcp",
        args: ["--key", "sk-live-0123456789abcdef"],
        env,
      }),
    );
    expect(app.text()).toMatch(/> TOKEN \*\s+<<TOKEN_HERE>>/);
    expect(app.text()).toContain("TEAM acme");
    expect(app.text()).not.toContain("0123456789abcdef");

    await app.press("abc", "tab", "tab", " --verbose", "tab", "ctrl+u", "pa$s");
    expect(app.text()).toContain("notes notes-mcp --key •••• --verbose");
    await app.press("enter");

    const { notes } = box.json().mcpServers;
    expect(notes.env).toMatchObject({ TEAM: "pa$$s", TOKEN: "${TOKEN}" });
    expect(notes.args.at(-1)).toBe("--verbose");
    expect(box.readAllFiles("~/.pi")).toContain("sk-live-0123456789abcdef");
  });
});

describe("a relative path", () => {
  test("in the user's file works from another folder", async () => {
    using box = sandbox({});
    const { command, args } = fixture();
    box.write(
      "server.js",
      `require("child_process").spawn(${JSON.stringify(command)}, ${JSON.stringify(args)}, { stdio: "inherit" });`,
    );
    box.write("~/elsewhere/empty", "");

    await box.cli("add", "notes", "--env", "DATA=./data", "--", "node", "server.js", ".");

    expect(box.json().mcpServers.notes.args).toEqual([box.path("server.js"), "."]);
    expect(box.json().mcpServers.notes.env.DATA).toBe(box.path("data"));
    const listed = await box.run(process.execPath, [CLI, "list"], { cwd: box.path("~/elsewhere") });
    expect(listed.stdout).toContain("connected");
  });

  test("in a project's file stays relative", async () => {
    using box = sandbox({});
    box.trust();

    await box.cli("add", "-l", "notes", "--", "./server");

    expect(box.json(".pi/mcp.json").mcpServers.notes.command).toBe("./server");
  });
});

describe.each([
  [
    "a list",
    "name: Mine\nmcpServers:\n  - name: notes\n    command: notes-mcp\n    args: [1.10]\n    includeTools: [read]",
  ],
  [
    "Goose's",
    "extensions:\n  developer:\n    type: builtin\n  notes:\n    cmd: notes-mcp\n    args: [1.10]\n    available_tools: [read]",
  ],
  [
    "Hermes's",
    "mcp_servers:\n  notes:\n    command: notes-mcp\n    args: [1.10]\n    tools:\n      include: [read]",
  ],
])("YAML with %s", (_, text) => {
  test("is the same pasted and imported", async () => {
    using pasted = sandbox({});
    using imported = sandbox({});

    await addFromStdin(pasted, text);
    await imported.cli("import", "--yes", imported.write("~/config.yaml", text));

    expect(pasted.json().mcpServers).toEqual({
      notes: { command: "notes-mcp", args: ["1.10"], includeTools: ["read"] },
    });
    expect(imported.json().mcpServers).toEqual(pasted.json().mcpServers);
  });
});

describe("an import", () => {
  test("resolves an extension's folder", async () => {
    using box = sandbox({});
    const notes = { command: "node", args: ["${extensionPath}${/}main.js"] };

    await box.cli(
      "import",
      "--yes",
      box.write("~/notes/gemini-extension.json", { mcpServers: { notes } }),
    );

    expect(box.json().mcpServers.notes.args).toEqual([box.path("~/notes/main.js")]);
  });

  test("from another project makes a ./ path in env absolute", async () => {
    using box = sandbox({});
    const notes = { command: "notes-mcp", env: { DATA: "./data" } };

    await box.cli(
      "import",
      "--yes",
      box.write("~/other/.cursor/mcp.json", { mcpServers: { notes } }),
    );

    expect(box.json().mcpServers.notes.env.DATA).toBe(box.path("~/other/data"));
  });

  test("from outside any project finds the paths that are beside the file", async () => {
    using box = sandbox({});
    const notes = { command: "node", args: ["./main.js"], envFile: ".env" };
    box.write("~/kit/main.js", "");

    await box.cli("import", "--yes", box.write("~/kit/servers.json", { mcpServers: { notes } }));

    expect(box.json().mcpServers.notes.args).toEqual([box.path("~/kit/main.js")]);
    expect(box.json().mcpServers.notes.envFile).toBe(box.path("~/kit/.env"));
  });

  test.each(["permissions", "deniedMcpServers", "excludeTools"])(
    "turns a server off when %s beside it may restrict it",
    async (key) => {
      using box = sandbox({});
      const file = { [key]: ["notes"], mcpServers: { notes: { command: "notes-mcp" } } };

      const { stdout, stderr } = await box.cli("import", "--yes", box.write("~/other.json", file));

      expect(stdout + stderr).toContain(`"${key}" in its file may restrict it`);
      expect(box.json().mcpServers.notes.enabled).toBe(false);
    },
  );

  test("of a snippet refuses its placeholder by name", async () => {
    using box = sandbox({});

    const { stderr, code } = await box.cli(
      "import",
      "--yes",
      box.write("~/setup.sh", "npx notes --team <team>"),
    );

    expect(stderr).toContain("setup.sh leaves you to fill in <team>");
    expect(code).toBe(1);
  });
});

test("a pasted env file keeps its place, whatever folder the server starts in", async () => {
  using box = sandbox({});
  const mcpServers = {
    plain: { command: "notes-mcp", envFile: ".env" },
    boxed: { command: "docker", args: ["run", "-i", "--env-file", ".env", "notes"] },
  };

  await addFromStdin(box, JSON.stringify({ mcpServers }));

  expect(box.json().mcpServers.plain.envFile).toBe(box.path(".env"));
  expect(box.json().mcpServers.boxed.args).toContain(box.path(".env"));
});

test.each([
  [{ command: "npx", args: ["-y @acme/notes"] }, ["-y", "@acme/notes"]],
  ["docker compose run --rm notes", ["compose", "run", "--rm", "notes"]],
])("%j starts its server", (pasted, args) => {
  expect(parseServer(pasted).entry.args).toEqual(args);
});

test("a sentence in the place of a value is asked for", () => {
  const server = parseServer({ command: "notes-mcp", env: { ACCOUNT: "api key goes here" } });

  expect(listBlanks(server).map(({ label }) => label)).toEqual(["ACCOUNT"]);
});
