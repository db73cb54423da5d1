// An argument rule must hold in other folders, and after edits that are made there.

import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { readCalledTools } from "../../support/access.ts";
import { allow, files, judge, refuse } from "../../support/argument-rules.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { runInPty } from "../../support/terminal.ts";

const KEY = "ghp_abcdefghijklmnopqrstuvwxyz0123456789";
const NO_SECRETS = refuse("*", { path: { under: "./secret" } });

function enter(box, folder) {
  mkdirSync(box.path(folder), { recursive: true });

  return { ...box, cwd: box.path(folder) };
}

const runElsewhere = (box, ...args) =>
  box.run("sh", ["-c", 'cd "$HOME" && exec "$@"', "sh", process.execPath, CLI, ...args]);

test("a glob with no folder sees through a link that a relative or ~ path names", () => {
  using box = sandbox({ files: files([refuse("*", { path: { glob: "**/.env*" } })]) });
  symlinkSync(".env", box.path("config.txt"));
  symlinkSync(box.path(".env"), box.path("~/notes.txt"));

  expect(judge(box, "write", { path: "config.txt" })).toBe("refuse");
  expect(judge(box, "write", { path: "~/notes.txt" })).toBe("refuse");
  expect(judge(box, "write", { path: "other.txt" })).toBe("allow");
});

test("${workspaceFolder} refuses from a subfolder too, and allows only in the working folder", () => {
  const rules = [
    refuse("*", { path: { under: "${workspaceFolder}/secret" } }),
    allow("write", { path: { under: "${workspaceFolder}/out" } }),
  ];
  using box = sandbox({ files: files(rules, { approveTools: true }) });
  box.write(".git/HEAD", "");
  const inSource = enter(box, "src");

  expect(judge(inSource, "write", { path: box.path("secret/a") })).toBe("refuse");
  expect(judge(inSource, "write", { path: box.path("out/a") })).toBe("ask");
  expect(judge(inSource, "write", { path: box.path("src/out/a") })).toBe("allow");
});

test("a private rule follows its project when the folder is renamed", async () => {
  using box = sandbox({ files: files() });
  await box.cli("move", "files", "private");
  await box.cli("rule", "files", "refuse", "*", "--when", "path under ./secret");

  const cwd = box.path("../renamed");
  renameSync(box.cwd, cwd);

  expect(judge({ ...box, cwd }, "write", { path: `${cwd}/secret/a` })).toBe("refuse");
});

test("a move into the project makes its folders relative, and a move back keeps the comments", async () => {
  using box = sandbox();
  const text = JSON.stringify({
    mcpServers: { files: files([refuse("*", { path: { under: box.path("secret") } })]) },
  });
  box.write(box.userFile, text.replace('"when"', '/* audited */ "when"'));
  box.trust();

  await box.cli("move", "files", "project");
  expect(box.read(".pi/mcp.json")).toContain('"./secret"');

  await box.cli("move", "files", "user");
  expect(box.read()).toContain("/* audited */");
  expect(judge(box, "write", { path: box.path("secret/a") })).toBe("refuse");
});

test("adding a rule leaves the spelling of the others", async () => {
  const denial = { tool: "*", when: { path: { under: "/srv" } }, access: "deny" };
  using box = sandbox({ files: files([denial]) });

  await box.cli("rule", "files", "refuse", "write", "--when", "path under /etc");

  expect(box.json().mcpServers.files.argumentRules).toEqual([
    denial,
    refuse("write", { path: { under: "/etc" } }),
  ]);
});

test("a move names the allow rule that it leaves out", async () => {
  using box = sandbox({}, { settings: { approveTools: "writes" } });
  const entry = files([allow("write", { path: { under: "./out" } })], { approveTools: "writes" });
  box.write(".pi/mcp.json", { mcpServers: { files: entry } });
  box.trust();

  const { stderr } = await box.cli("move", "files", "user");

  expect(stderr).toContain('The rule "allow write when path under ./out" is left out');
  expect(judge(box, "write", { path: box.path("out/a") })).toBe("ask");
});

test("a server that is added elsewhere keeps the rules of the .mcp.json server that it replaces", async () => {
  using box = sandbox();
  box.write(".mcp.json", { mcpServers: { files: files([NO_SECRETS]) } });
  box.trust();

  const { stderr } = await runElsewhere(box, "add", "files", "--", "other-files");

  expect(stderr).toContain("keeps that one's rules there");
  expect(judge(box, "write", { path: box.path("secret/a") })).toBe("refuse");
  expect(judge(enter(box, "../other"), "write", { path: box.path("secret/a") })).toBe("allow");
});

test("removing a server elsewhere keeps off a project's namesake that its rules held", async () => {
  using box = sandbox({ files: files([refuse("*", { path: { under: "/srv" } })]) });
  box.write(".pi/mcp.json", { mcpServers: { files: files() } });
  box.trust();

  const { stderr } = await runElsewhere(box, "remove", "files");

  expect(stderr).toContain("loses the rules that your own entry gave it");
  expect(createTestManager(box).server("files").state.kind).toBe("disabled");
});

test("a refusal that is saved while the shell asks holds for that call", async () => {
  using box = sandbox({ files: files(undefined, { approveTools: true }) });
  const call = [CLI, "call", "files", "write", '{"path": "/srv/a"}'];
  await using terminal = runInPty(box, process.execPath, call, { rows: 40 });
  await terminal.sees("Your answer");

  await box.cli("rule", "files", "refuse", "*", "--when", "path under /srv");
  terminal.press("y", "enter");

  await terminal.sees("is refused by");
  expect(readCalledTools(box)).toEqual([]);
});

test("a key goes into no rule, and a rule that has one stays out of the project", async () => {
  using box = sandbox({ files: files([refuse("write", { content: { glob: `*${KEY}*` } })]) });
  box.trust();

  const added = await box.cli("rule", "files", "ask", "write", "-l", "--when", `content is ${KEY}`);
  const moved = await box.cli("move", "files", "project");

  expect(added.stderr).toContain("The rule holds a key");
  expect(moved.stderr).toContain("holds a secret");
  expect(box.exists(".pi/mcp.json")).toBe(false);
});

test("a glob that ends in a slash is refused, with the spelling that covers the folder", async () => {
  using box = sandbox({ files: files() });

  const { stderr } = await box.cli("rule", "files", "refuse", "*", "--when", "path glob secret/");

  expect(stderr).toContain("Write secret/** for that");
});
