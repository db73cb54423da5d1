// The question about a call, and the rules that it offers, in each host.
import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readCalledTools } from "../../support/access.ts";
import { launch } from "../../support/app.tsx";
import { allow, askWhen, files, refuse } from "../../support/argument-rules.ts";
import { startTestManager } from "../../support/manager.ts";
import { call, script, scriptedModel } from "../../support/model.ts";
import { ask, interactivePi, isOldestPi } from "../../support/pi.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { connectToServe, REVISIONS } from "../../support/serve.ts";
import { filesystem } from "../../support/servers.ts";
import { runInPty } from "../../support/terminal.ts";

const ASKS = { approveTools: "writes" };

const readRules = (box) => box.json().mcpServers.files.argumentRules;

/** Calls as the model. Each question gets the next of `answers`, and a no once they are used up. */
function createCaller(manager, answers) {
  const asked = [];
  const answer = async (dialog) => {
    asked.push(dialog);

    return { key: "enter", value: answers.shift() ?? "no", values: {} };
  };

  return {
    asked,
    listLabels: () => asked.at(-1).options.map(({ label }) => label),
    /** Resolves to whether the call ran. */
    run: (tool, args) =>
      manager.call("files", tool, args, { kind: "model", ask: answer }).then(
        () => true,
        () => false,
      ),
  };
}

describe("the rule on offer", () => {
  test("fifteen calls under one folder cost one answer, and a call outside it asks again", async () => {
    using box = sandbox({ files: files(undefined, ASKS) });
    await using manager = await startTestManager(box);
    const { run, asked, listLabels } = createCaller(manager, ["here"]);

    const paths = Array.from({ length: 15 }, (_, at) => box.path(`out/${at}.txt`));
    await Promise.all(paths.map((path) => run("write", { path })));

    expect(asked).toHaveLength(1);
    expect(listLabels()).toContain("Allow under ./out for the session");
    expect(readCalledTools(box)).toHaveLength(15);
    expect(await run("write", { path: box.path("src/main.ts") })).toBe(false);
    expect(await run("write", { path: `${box.path("out")}/../main.ts` })).toBe(false);
    expect(readRules(box)).toBeUndefined();
  });

  test("it can be widened, and is shown before it is saved", async () => {
    using box = sandbox({ files: files(undefined, ASKS) });
    await using manager = await startTestManager(box);
    const { run, asked } = createCaller(manager, ["wider", "rule"]);

    await run("write", { path: box.path("out/deep/a.txt") });

    expect(JSON.stringify(asked[1].body)).toContain(
      `allow write when path under ${box.path("out")}"`,
    );
    expect(readRules(box)).toEqual([allow("write", { path: { under: box.path("out") } })]);
    expect(await run("write", { path: box.path("out/b.txt") })).toBe(true);
  });

  test("it covers both ends of a move", async () => {
    using box = sandbox({ files: files(undefined, ASKS) });
    await using manager = await startTestManager(box);
    const { run } = createCaller(manager, ["rule"]);
    const move = (from, to) => run("move", { source: box.path(from), destination: box.path(to) });

    expect(await move("out/a", "out/b")).toBe(true);
    expect(await move("out/b", "out/c")).toBe(true);
    expect(await move("src/a", "out/d")).toBe(false);
    expect(await move("out/c", "src/a")).toBe(false);
  });

  test("for an address, it is that origin alone", async () => {
    using box = sandbox({ files: files(undefined, ASKS) });
    await using manager = await startTestManager(box);
    const { run, listLabels } = createCaller(manager, ["here"]);

    await run("open", { url: "http://localhost:3000/a" });

    expect(listLabels()).toContain("Always allow for localhost:3000");
    expect(await run("open", { url: "http://localhost:3000/b" })).toBe(true);
    expect(await run("open", { url: "http://localhost:5432/" })).toBe(false);
  });

  test.each([
    ["write", { path: "out/a.txt" }],
    ["write", { path: "/a.txt" }],
    ["move", { source: "/srv/out/a", destination: "b" }],
    ["push", { branch: "main" }],
  ])("there is none for %s with %j", async (tool, args) => {
    using box = sandbox({ files: files(undefined, ASKS) });
    await using manager = await startTestManager(box);
    const { run, asked } = createCaller(manager, []);

    await run(tool, args);

    expect(asked[0].options.map(({ value }) => value)).not.toContain("here");
  });

  test("allowing a tool for the session ends neither a rule that asks nor one that refuses", async () => {
    const rules = [
      askWhen("write", { path: { under: "/srv/src" } }),
      refuse("write", { path: { under: "/etc" } }),
    ];
    using box = sandbox({ files: files(rules, ASKS) });
    await using manager = await startTestManager(box);
    const { run, asked } = createCaller(manager, ["session"]);

    await run("write", { path: "/srv/a" });

    expect(await run("write", { path: "/srv/b" })).toBe(true);
    expect(await run("write", { path: "/etc/a" })).toBe(false);
    expect(await run("write", { path: "/srv/src/a" })).toBe(false);
    expect(asked).toHaveLength(2);
  });
});

test("waiting calls are counted, and one answer covers only those that the user was shown", async () => {
  using box = sandbox({ files: files(undefined, ASKS) });
  await using app = await launch(box, { rows: 40 });
  const push = (branch) =>
    app.manager.call("files", "push", { branch }, { kind: "model", ask: app.manager.ask });

  const shown = ["one", "two", "three"].map(push);
  await app.sees("(1 of 3)");
  await app.press("down", "end", "enter");
  await app.sees("Run these 3 calls?");
  expect(app.text()).toMatch(/branch: "one".*branch: "two".*branch: "three"/);

  const late = push("late");
  await app.press("down", "enter");
  await Promise.all(shown);

  await app.sees('branch: "late"');
  await app.press("enter");
  await expect(late).rejects.toThrow("declined");
  expect(readCalledTools(box)).toHaveLength(3);
});

describe("in real Pi, with the filesystem server", () => {
  const write = (path) => ({ path, content: "text" });

  test("a rule holds by every route, and the model is told of it beforehand", async () => {
    const argumentRules = [
      allow("write_file", { path: { under: "${workspaceFolder}/out" } }),
      refuse("*", { path: { glob: "**/.env*" } }),
    ];
    using box = sandbox({
      files: filesystem({ ...ASKS, argumentRules, toolExposure: { write_file: "direct" } }),
    });
    mkdirSync(box.path("out"));
    const secret = write(box.path("out/.env"));
    using model = await scriptedModel(box, [
      call("mcp__files__write_file", secret),
      script(`return await tools.mcp__files__write_file(${JSON.stringify(secret)})`),
      call("mcp", { tool: "files_write_file", args: secret }),
      call("mcp__files__write_file", write("out/relative.txt")),
      call("mcp__files__write_file", write(box.path("out/a.txt"))),
    ]);

    await ask(box);

    const [direct, scripted, gateway, relative] = model.results();
    for (const result of [direct, scripted, gateway])
      expect(result).toContain("is refused by the rule");
    expect(relative).toContain("Give an absolute path");
    expect(box.exists("out/.env")).toBe(false);
    expect(box.exists("out/relative.txt")).toBe(false);
    expect(box.read("out/a.txt")).toBe("text");
    expect(JSON.stringify(model.requests[0].tools)).toContain(
      `refused when path glob **/.env*; runs without asking when path under ${box.path("out")}. Give absolute paths.`,
    );
  });

  test("the question leaves the conversation in view, shows an edit as a diff, and passes on why not", async () => {
    using box = sandbox({ files: filesystem(ASKS) });
    const path = box.write("src/a.ts", "let a = 1;\n");
    const edits = [{ oldText: "let a = 1;", newText: "let a = 2;" }];
    using model = await scriptedModel(box, [
      Array.from({ length: 60 }, (_, at) => `Paragraph ${at}`).join("\n\n"),
      call("mcp", { tool: "files_edit_file", args: { path, edits } }),
    ]);
    await using pi = await interactivePi(box, [], { rows: 44 });
    await pi.submit("Talk");
    await pi.sees("Paragraph 59");

    await pi.submit("Now change it");
    await pi.sees("No, and say why");

    expect(pi.text()).toMatch(/Now change it.*Run edit_file.*- ?let a = 1;.*\+ ?let a = 2;/);
    if (isOldestPi) expect(pi.hasMouse()).toBe(false);

    pi.press("stray", "enter");
    await pi.sees("What you typed was ignored");
    pi.press("down", "end", "enter");
    await pi.sees("Why not?");
    pi.press("Use a constant", "enter");
    await pi.sees("Finished");

    expect(model.results()).toEqual([expect.stringContaining("The user says: Use a constant")]);
    expect(box.read("src/a.ts")).toBe("let a = 1;\n");
  });
});

test("the shell offers the rule, and the next call doesn't ask", async () => {
  using box = sandbox({ files: files(undefined, ASKS) });
  const toCall = (name) => ["call", "files", "write", JSON.stringify({ path: box.path(name) })];
  await using terminal = runInPty(box, process.execPath, [CLI, ...toCall("out/a")], { rows: 40 });

  await terminal.sees("rule Always allow under ./out");
  await terminal.sees("Your answer");
  terminal.press("rule", "enter");
  await terminal.exited;

  expect((await box.cli(...toCall("out/b"))).code).toBe(0);
  expect((await box.cli(...toCall("src/b"))).stderr).toContain("nobody to ask");
});

test.each(REVISIONS)(
  "serve offers the rule, widens it, and passes on why not, on %s",
  async (revision) => {
    using box = sandbox({ files: files(undefined, ASKS) });
    const answers = [
      { allow: "wider" },
      { allow: "here" },
      { allow: "why" },
      { reason: "Not there" },
    ];
    const elicitation = () => ({ action: "accept", content: answers.shift() });
    await using client = await connectToServe(box, {
      revision,
      flags: ["--direct"],
      answers: { elicitation },
    });
    const write = (name) => client.text("files__write", { path: box.path(name) });

    await write("out/deep/a");
    await write("out/b");

    expect(readCalledTools(box)).toEqual(["write", "write"]);
    expect(await write("src/c")).toContain("The user says: Not there");
  },
);
