// Adding, changing and removing argument rules, and what other edits do to them.

import { describe, expect, test } from "vitest";
import { readCalledTools } from "../../support/access.ts";
import { launch } from "../../support/app.tsx";
import {
  allow,
  askWhen,
  files,
  judge,
  refuse,
  refuseUnless,
} from "../../support/argument-rules.ts";
import { importAll, switchToOtherProject } from "../../support/import.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { filesystem } from "../../support/servers.ts";

const NO_ENV = refuse("*", { path: { glob: "**/.env*" } });
const ALLOW_OUT = allow("write", { path: { under: "/srv/out" } });

const readRules = (box, file = undefined) => box.json(file).mcpServers.files.argumentRules;

function expectBothRulesToHold(box) {
  expect(judge(box, "write", { path: "/srv/out/a" })).toBe("allow");
  expect(judge(box, "write", { path: "/srv/out/.env" })).toBe("refuse");
  expect(judge(box, "write", { path: "/srv/a" })).toBe("ask");
}

describe("mcp-manager rule", () => {
  test("adds, lists and removes rules, and undo restores the file's bytes", async () => {
    using box = sandbox({ files: files(undefined, { approveTools: "writes" }) });
    const before = box.read();

    await box.cli("rule", "files", "allow", "write", "--when", "path under ./out");
    await box.cli("rule", "files", "refuse", "open", "--unless", "url origin http://localhost:*");

    expect(readRules(box)).toEqual([
      allow("write", { path: { under: box.path("out") } }),
      refuseUnless("open", { url: { origin: "http://localhost:*" } }),
    ]);
    expect((await box.cli("rule", "files")).stdout).toContain(
      "2. refuse open unless url origin http://localhost:*",
    );

    await box.cli("rule", "files", "--remove", "2");
    expect(readRules(box)).toHaveLength(1);

    for (let step = 0; step < 3; step++) await box.cli("undo");
    expect(box.read()).toBe(before);
  });

  test("reads a value by its parameter's type, and a repeated test as alternatives", async () => {
    using box = sandbox({ files: files() });
    const tests = ["branch is 7", "branch is main", "force is true", "options.depth is 1"];

    await box.cli("rule", "files", "ask", "push", ...tests.flatMap((each) => ["--when", each]));

    expect(readRules(box)).toEqual([
      askWhen("push", {
        branch: { is: ["7", "main"] },
        force: { is: true },
        "options.depth": { is: 1 },
      }),
    ]);
  });

  test("with -l, a restriction keeps its relative folder in the project's file", async () => {
    using box = sandbox({ files: files() });
    box.trust();

    await box.cli("rule", "files", "refuse", "write", "--when", "path under ./src", "-l");

    expect(readRules(box, ".pi/mcp.json")).toEqual([refuse("write", { path: { under: "./src" } })]);
    expect(readRules(box)).toBeUndefined();
  });

  test("with -l, an exception to the user's question holds in this project only", async () => {
    using box = sandbox({ files: files(undefined, { approveTools: true }) });

    await box.cli("rule", "files", "allow", "write", "--when", "path under /srv", "-l");

    expect(judge(box, "write", { path: "/srv/a" })).toBe("allow");
    expect(judge(switchToOtherProject(box), "write", { path: "/srv/a" })).toBe("ask");
    expect(box.exists(".pi")).toBe(false);
  });

  test.each([
    [["refuse", "writ", "--when", "path under /a"], 'Did you mean "write"?'],
    [["refuse", "write", "--when", "pth under /a"], 'Did you mean "path"?'],
    [["refuse", "*", "--when", "colour is red"], 'has a parameter "colour"'],
    [["refuse", "write", "--when", "path undr /a"], 'Did you mean "under"?'],
    [["refuse", "open", "--when", "url origin localhost"], "a scheme and a host"],
    [["refuse", "write"], "--when or --unless"],
    [["--remove", "2"], "has no rule 2"],
  ])("%j is refused, and changes nothing", async (words, advice) => {
    using box = sandbox({ files: files([NO_ENV]) });
    const before = box.read();

    const { code, stderr } = await box.cli("rule", "files", ...words);

    expect(stderr).toContain(advice);
    expect(code).not.toBe(0);
    expect(box.read()).toBe(before);
  });

  test("names the other tools that could do the same", async () => {
    using box = sandbox({ files: filesystem() });

    const { stderr } = await box.cli(
      "rule",
      "files",
      "refuse",
      "write_file",
      "--when",
      "path under /a",
    );

    expect(stderr).toContain("take the same parameter: edit_file, create_directory.");
  });

  test("--dry-run shows the rule, and saves nothing", async () => {
    using box = sandbox({ files: files() });
    const before = box.read();

    const { stdout } = await box.cli(
      "rule",
      "files",
      "ask",
      "*",
      "--when",
      "path glob *.md",
      "--dry-run",
    );

    expect(stdout).toContain('"glob": "*.md"');
    expect(box.read()).toBe(before);
  });
});

test("explain gives the decision, its rule and its file, and calls nothing", async () => {
  using box = sandbox({ files: files([NO_ENV, ALLOW_OUT], { approveTools: true }) });
  const explain = async (path, ...flags) =>
    (await box.cli("explain", "files", "write", JSON.stringify({ path }), ...flags)).stdout;

  expect(await explain("/srv/out/a")).toMatch(/^allow.*allow write when path under \/srv\/out/s);
  expect(await explain("out/a")).toMatch(/^ask.*approveTools.*Give an absolute path/s);
  expect(JSON.parse(await explain("/.env", "--json"))).toMatchObject({
    access: "refuse",
    rule: NO_ENV,
    file: box.userFile,
  });
  expect(readCalledTools(box)).toEqual([]);
});

test("doctor says why a rule about a parameter that has gone refuses every call", async () => {
  using box = sandbox({ files: files([refuse("write", { file: { under: "/etc" } })]) });

  const { stdout } = await box.cli("doctor");

  expect(stdout).toMatch(/"file".*every call/s);
});

describe("other edits", () => {
  const paste = (box, entry, ...flags) =>
    box.run(process.execPath, [CLI, "add", "-", ...flags], {
      input: JSON.stringify({ mcpServers: { files: entry } }),
    });

  test("the rules hold after each move", async () => {
    using box = sandbox({ files: files([NO_ENV, ALLOW_OUT], { approveTools: true }) });
    box.trust();

    for (const place of ["project", "private", "mcp.json", "user"]) {
      expect((await box.cli("move", "files", place)).code).toBe(0);
      expectBothRulesToHold(box);
    }
  });

  test("a relative folder becomes absolute when its server leaves the project", async () => {
    using box = sandbox({});
    box.trust();
    box.write(".pi/mcp.json", {
      mcpServers: { files: files([refuse("write", { path: { under: "./src" } })]) },
    });

    await box.cli("move", "files", "user");

    expect(readRules(box)).toEqual([refuse("write", { path: { under: box.path("src") } })]);
  });

  test("a replaced server keeps its rules", async () => {
    using box = sandbox({ files: files([NO_ENV, ALLOW_OUT], { approveTools: true }) });

    await paste(box, files(undefined, { timeout: 5 }), "--replace");

    expect(box.json().mcpServers.files.timeout).toBe(5);
    expectBothRulesToHold(box);
  });

  test("a paste and an import bring no allow rule", async () => {
    const entry = files([NO_ENV, ALLOW_OUT], { approveTools: true });
    using pasted = sandbox({});
    using imported = sandbox({});

    await paste(pasted, entry);
    await importAll(imported, imported.write("~/servers.json", { mcpServers: { files: entry } }));

    expect(readRules(pasted)).toEqual([NO_ENV]);
    expect(readRules(imported)).toEqual([NO_ENV]);
  });

  test("`ask` says that an allow rule still lets calls through", async () => {
    using box = sandbox({ files: files([NO_ENV, ALLOW_OUT], { approveTools: true }) });

    const { stdout, stderr } = await box.cli("ask", "files", "write");

    expect(stdout + stderr).toContain("Argument rules still let some calls run unasked");
  });
});

describe("the manager", () => {
  const callAsModel = (app, tool, args) =>
    app.manager.call("files", tool, args, { kind: "model" }).catch(() => {});

  test("the form takes its parameter from the schema, and shows what the rule would do to recent calls", async () => {
    using box = sandbox({ files: files() });
    await using app = await launch(box);
    await callAsModel(app, "write", { path: "/srv/out/a.txt" });
    await callAsModel(app, "write", { path: "/srv/src/main.ts" });

    await app.press("2", "W", "a", "/srv/src");

    await app.sees(
      "refuse write when path under /srv/src It would change 1 of this session's 2 calls",
    );
    expect(app.text()).toContain(
      "refuse write /srv/src/main.ts (now: allow) allow write /srv/out/a.txt",
    );
    expect(readRules(box)).toBeUndefined();

    await app.press("enter");

    await app.sees("> refuse write when path under /srv/src");
    expect(readRules(box)).toEqual([refuse("write", { path: { under: "/srv/src" } })]);
  });

  test("editing one test keeps the rule's others, and Backspace deletes the rule", async () => {
    const when = { branch: { is: ["main", "7"] }, force: { is: true } };
    const unless = { "options.remote": { glob: ["fork-*", "mine"] } };
    using box = sandbox({ files: files([{ ...askWhen("push", when), unless }, NO_ENV]) });
    await using app = await launch(box);

    await app.press("W", "enter", "right", "enter");

    await app.sees("Changed a rule of files");
    expect(readRules(box)).toEqual([{ ...refuse("push", when), unless }, NO_ENV]);

    await app.press("backspace");

    await app.sees("Removed from files");
    expect(readRules(box)).toEqual([NO_ENV]);
  });

  test("Ctrl+N adds a test", async () => {
    using box = sandbox({ files: files() });
    await using app = await launch(box);

    await app.press(
      "2",
      "down",
      "W",
      "a",
      "/a",
      "ctrl+n",
      "tab",
      "right",
      "tab",
      "tab",
      "/b",
      "enter",
    );

    await app.sees("Gave files the rule");
    expect(readRules(box)).toEqual([
      refuse("move", { source: { under: "/a" }, destination: { under: "/b" } }),
    ]);
  });

  test("a rule that was changed in its file meanwhile is not overwritten", async () => {
    using box = sandbox({ files: files([NO_ENV]) });
    await using app = await launch(box);
    await app.press("W", "enter", "left");

    box.servers({ files: files([refuse("*", { path: { glob: "**/*.key" } })]) });
    app.manager.reload();
    const edited = box.read();
    await app.press("enter");

    await app.sees("This rule was changed in its file meanwhile");
    expect(box.read()).toBe(edited);
  });

  test("Try warns of a call that a rule refuses, even to a tool that only reads", async () => {
    using box = sandbox({ files: files([refuse("read_many", { paths: { glob: "**/.env" } })]) });
    await using app = await launch(box);

    await app.press("2", "/read", "enter", "t", '["/app/.env"]', "enter");

    await app.sees("The model may not make this call");
    expect(readCalledTools(box)).toEqual([]);
  });

  test("the Calls view shows each call's most telling argument, masked, and finds a call by it", async () => {
    using box = sandbox({ files: files() });
    await using app = await launch(box);
    await callAsModel(app, "write", {
      content: "Dear all",
      path: `/srv/${"long/".repeat(20)}a.txt`,
    });
    await callAsModel(app, "open", { url: "https://a.example/?token=canary-bird" });
    await callAsModel(app, "push", { force: true, branch: "topic" });

    await app.press("5");

    await expect.poll(app.text).toMatch(/files\/push topic.*files\/write ….*long\/a\.txt ✓/);
    expect(app.screen()).not.toContain("canary-bird");

    await app.press("/topic", "enter");

    expect(app.text()).not.toContain("files/write");
  });
});
