import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runPi } from "../../support/pi.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { broken, everything, filesystem, fixture, memory } from "../../support/servers.ts";

describe("list", () => {
  test("prints what `pi mcp list` prints, and --json holds all of Pi's fields", async () => {
    using box = sandbox({
      memory: memory({ toolExposure: { "delete_*": "hidden" } }),
      files: filesystem({ exposure: "direct" }),
      off: memory(),
    });
    box.write(".pi/mcp.json", { mcpServers: { off: { enabled: false } } });
    box.trust();

    const ours = await box.cli("list");
    const theirs = await runPi(box, ["mcp", "list"]);
    expect(ours.stdout).toContain("memory: connected, 9 tools (codemode, global)");
    expect({ ...ours, stdout: ours.stdout.replace(/^ {2}roots: .*\n/m, "") }).toEqual(theirs);

    const oursJson = await box.cli("list", "--json");
    const theirsJson = await runPi(box, ["mcp", "list", "--json"]);
    expect(JSON.parse(oursJson.stdout)).toMatchObject(JSON.parse(theirsJson.stdout));
  });

  test("is what the bare command does in a pipe, with no escape codes", async () => {
    using box = sandbox({
      memory: memory(),
      loud: fixture({ stderr: ["\x1b[31mError: red\x1b[0m"], exit: 1 }),
    });
    const { stdout } = await box.run("sh", ["-c", `node ${CLI} | cat`]);
    expect(stdout).toContain("memory: connected, 9 tools");
    expect(stdout).toContain("Error: red");
    expect(stdout).not.toContain("\x1b");
  });

  test("exits 1 for a failed server or an invalid entry, and checks only the servers named", async () => {
    using box = sandbox({
      good: fixture(),
      bad: broken(),
      odd: { command: "x", args: "--read-only" },
    });

    expect((await box.cli("list", "good")).code).toBe(0);
    expect((await box.cli("list", "bad")).code).toBe(1);
    expect((await box.cli("list", "odd")).code).toBe(1);
    expect((await box.cli("list", "godo")).code).toBe(1);
    expect(box.starts()).toHaveLength(1);
  });

  test("--cached starts nothing", async () => {
    using box = sandbox({ notes: fixture({ only: true, tools: ["one", "two"] }) });
    expect((await box.cli("list", "--cached")).stdout).toContain("notes: idle (codemode, global)");
    await box.cli("list");
    expect(await box.cli("list", "--cached")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("notes: idle, 2 tools"),
    });
    expect(box.starts()).toHaveLength(1);
  });

  test("prints no error when its reader stops early", async () => {
    using box = sandbox({ big: fixture({ count: 15_000 }) });
    expect(await box.run("sh", ["-c", `node ${CLI} list | head -1`])).toEqual({
      code: 0,
      stderr: "",
      stdout: expect.stringMatching(/^big: connected.*\n$/),
    });
  });
});

describe("add", () => {
  test.each([
    [
      [
        "a",
        "--env",
        "K=${V}",
        "--cwd",
        "~/sub",
        "--exposure",
        "direct",
        "--description",
        "Does a",
        "--",
        "npx",
        "-y",
        "pkg",
        "--help",
      ],
    ],
    [["a", "npx", "--yes", "pkg"]],
    [
      [
        "--url",
        "https://example.com/mcp",
        "a",
        "--header",
        "X-A=b=c",
        "--bearer-token-env-var",
        "T",
      ],
    ],
    [
      [
        "a",
        "--url",
        "https://example.com/mcp",
        "--oauth-client-id",
        "i",
        "--oauth-client-secret",
        "${S}",
        "--oauth-callback-port",
        "8765",
        "--oauth-client-name",
        "n",
        "--oauth-client-registration",
        "dcr",
      ],
    ],
  ])("saves what `pi mcp add` saves for %j", async (args) => {
    using ours = sandbox();
    using theirs = sandbox();
    expect((await ours.cli("add", ...args)).code).toBe(0);
    await runPi(theirs, ["mcp", "add", ...args.filter((arg) => arg !== "--help")]);
    expect(JSON.parse(ours.read().replace(', "--help"', ""))).toEqual(theirs.json());
    expect(statSync(ours.userFile).mode & 0o777).toBe(0o600);
  });

  test("replaces a server only when asked, and writes nothing invalid", async () => {
    using box = sandbox({ a: { command: "old" } });
    const before = box.read();
    expect(await box.cli("add", "a", "--", "new")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already has a server"),
    });
    expect((await box.cli("add", "b", "--exposure", "hiden", "--", "x")).stderr).toContain(
      'Did you mean "hidden"?',
    );
    expect((await box.cli("add", "b.c", "--", "x")).stderr).toContain('Try "b-c"');
    expect(box.read()).toBe(before);
    await box.cli("add", "a", "--replace", "--", "new");
    expect(box.json().mcpServers).toEqual({ a: { command: "new" } });
  });

  test("says that Pi's own MCP support would skip the entry, only to somebody who may use that", async () => {
    using box = sandbox();
    const add = async (name) =>
      (await box.cli("add", name, "--transport", "sse", "--url", "https://example.com/sse")).stderr;

    expect(await add("first")).not.toContain("Pi");

    box.write("~/.pi/agent/settings.json", {});
    expect(await add("second")).toContain("Without mcp-manager, Pi would skip second");

    box.write("~/.pi/agent/settings.json", { extensions: ["-builtin:mcp"] });
    expect(await add("third")).not.toContain("Pi");
  });

  test("30 adds at once all get saved", async () => {
    using box = sandbox();
    const names = Array.from({ length: 30 }, (_, at) => `server${at}`);
    const runs = await Promise.all(names.map((name) => box.cli("add", name, "--", "x")));
    expect(runs.map(({ code }) => code)).toEqual(names.map(() => 0));
    expect(Object.keys(box.json().mcpServers).sort()).toEqual(names.sort());
  });

  test("- reads a snippet, and refuses one with a placeholder", async () => {
    using box = sandbox();
    const pipe = (input) => box.run(process.execPath, [CLI, "add", "-"], { input });
    await pipe('"notes": { "command": "npx", "args": ["-y", "notes-mcp"] },');
    expect((await pipe("API_KEY=YOUR_KEY npx other-mcp")).stderr).toContain("fill in YOUR_KEY");
    expect(box.json().mcpServers).toEqual({ notes: { command: "npx", args: ["-y", "notes-mcp"] } });
  });
});

test("enable, disable, expose and remove edit the file, and undo restores every byte", async () => {
  using box = sandbox();
  const original =
    '{"mcpServers": {\n    "a": { "command": "x" }, // first\n    "b": { "command": "y", "enabled": false }\n}}';
  box.write(box.userFile, original);
  const edits = [
    ["disable", "a"],
    ["enable", "b"],
    ["expose", "a", "Deferred"],
    ["expose", "a", "hidden", "drop_*", "wipe"],
    ["expose", "a", "inherit", "wipe"],
    ["remove", "b"],
  ];
  for (const edit of edits) expect(await box.cli(...edit)).toMatchObject({ code: 0, stderr: "" });
  expect(box.read()).toBe(
    '{"mcpServers": {\n    "a": { "command": "x", "enabled": false, "exposure": "deferred", "toolExposure": { "drop_*": "hidden" } } // first\n}}',
  );

  for (const _ of edits) await box.cli("undo");
  expect(box.read()).toBe(original);
  expect(await box.cli("undo")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing to undo"),
  });
  expect((await box.cli("redo")).stdout).toContain("Redid: Disabled a");
});

test("a diff shows a change at the far end of a long line, under that line's number", async () => {
  using box = sandbox();
  const servers = Array.from({ length: 40 }, (_, at) => [`s${at}`, { command: `program-${at}` }]);
  box.write(box.userFile, `{\n"mcpServers": ${JSON.stringify(Object.fromEntries(servers))}\n}\n`);
  const { stdout } = await box.cli("disable", "s38", "--dry-run");
  expect(stdout).toContain("@ line 2\n");
  expect(stdout.split("\n").filter((line) => /^[+-]"/.test(line))).toEqual([
    '-"s38":{"command":"program-38"},',
    expect.stringMatching(/^\+"s38":.*"enabled": ?false\},$/),
  ]);
});

test("--dry-run says what would happen, shows the diff and writes nothing", async () => {
  using box = sandbox({ a: { command: "x" } });
  await box.cli("expose", "a", "direct");
  const before = box.readAllFiles("~/.pi");

  for (const [words, summary] of [
    [["disable", "a"], "Would disable a."],
    [["remove", "a"], "Would remove a."],
    [["expose", "a", "hidden"], "Would make a hidden."],
    [["ask", "a"], "Would ask before "],
    [["add", "b", "--url", "https://example.com"], "Would add b."],
    [["undo"], 'Would undo "Made a direct".'],
    [["trust"], `Would trust ${box.cwd}.`],
  ]) {
    const { stdout } = await box.cli(...words, "--dry-run");

    expect(stdout).toContain(summary);
    expect(stdout).toMatch(/Would .*\n---.*\n@ line \d+\n(?:.*\n)*[+-]/);
  }

  expect(box.readAllFiles("~/.pi")).toBe(before);
});

test("a file that doesn't parse is never overwritten", async () => {
  using box = sandbox();
  box.write(box.userFile, '{"mcpServers": {"a": {"command": "x"}');
  for (const words of [["add", "b", "--", "y"], ["disable", "a"], ["list"]]) {
    const { code, stdout, stderr } = await box.cli(...words);
    expect(code).toBe(1);
    expect(stdout + stderr).toContain("mcp.json:1:38 is not valid JSON");
  }
  expect(box.read()).toBe('{"mcpServers": {"a": {"command": "x"}');
});

test.each([
  [["lsit"]],
  [["enable"]],
  [["list", "--jsno"]],
  [["add", "a"]],
  [["add", "a", "--nope", "x"]],
  [["add", "a", "--env", "K=v", "--url", "https://example.com"]],
  [["expose", "a", "drect"]],
  [["call", "a", "b", "{"]],
])("%j is wrong usage", async (words) => {
  using box = sandbox();
  expect(await box.cli(...words)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/\w/),
  });
});

test("tools, call and logs print output that a script can use", async () => {
  using box = sandbox({
    every: everything({ toolExposure: { "get-env": "hidden" } }),
    notes: fixture(),
  });
  expect((await box.cli("tools", "--search", "sum of numbers")).stdout).toMatch(
    /^every\/get-sum \(codemode, read-only, ~\d+ tokens\)/,
  );
  expect(JSON.parse((await box.cli("tools", "every", "--json")).stdout)).toContainEqual(
    expect.objectContaining({ name: "get-env", exposure: "hidden" }),
  );

  expect(await box.cli("call", "every", "get-sum", '{"a": 2, "b": 3}')).toEqual({
    code: 0,
    stdout: "The sum of 2 and 3 is 5.",
    stderr: "",
  });
  expect((await box.cli("call", "every", "get-sum", '{"a": "two"}')).code).toBe(1);
  expect((await box.cli("call", "every", "get-env")).stderr).toContain("is hidden");
  expect((await box.cli("call", "every", "get-summ")).stderr).toContain('Did you mean "get-sum"?');
  expect(
    JSON.parse((await box.cli("call", "notes", "echo", '{"c1": "\\u009b"}', "--json")).stdout)
      .content[0].text,
  ).toBe('{"c1":"\u009b"}');

  await box.cli(
    "call",
    "notes",
    "notify",
    JSON.stringify({
      method: "notifications/message",
      params: { level: "warning", logger: "db", data: "slow\nquery" },
    }),
  );
  expect((await box.cli("logs", "notes")).stdout).toMatch(
    /^\S+Z \[notes\] warning db: slow\n {4}query\n/,
  );
  expect((await box.cli("logs", "every")).stdout).toBe("");
});
