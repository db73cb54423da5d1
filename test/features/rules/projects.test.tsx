// Where a restriction is saved, and which projects it reaches.
import { mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { db, listToolsWithAccess } from "../../support/access.ts";
import { launch } from "../../support/app.tsx";
import { importAll, readToolLimits, switchToOtherProject } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { connectToServe } from "../../support/serve.ts";

const PRIVATE_FOLDER = "~/.pi/agent/mcp-manager/projects";

function trustedProject(servers, more = {}) {
  const box = sandbox(servers, more);
  box.write("~/.pi/agent/trust.json", { [box.root]: true });

  return box;
}

describe("without -l", () => {
  test("a restriction goes to the defining file, also after an edit with -l, and enable takes it back", async () => {
    using box = trustedProject({ db: db() });
    await box.cli("expose", "db", "direct", "-l");

    await box.cli("disable", "db");
    expect(readToolLimits(switchToOtherProject(box))).toBe("off");
    expect(readToolLimits(box)).toBe("off");

    await box.cli("enable", "db");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});
  });

  test("asking about writes leaves an override that asks about every tool", async () => {
    using box = trustedProject({ db: db() });
    await box.cli("ask", "db", "-l");

    await box.cli("ask", "db", "--writes");

    expect(await listToolsWithAccess("allow", box)).toEqual([]);
  });

  test("a restriction also ends what this project's override says against it", async () => {
    using box = trustedProject({ db: db() });
    await box.cli("expose", "db", "direct", "drop", "-l");

    await box.cli("expose", "db", "hidden", "drop");

    expect(readToolLimits(box)).toEqual({ drop: "refuse" });
    expect(readToolLimits(switchToOtherProject(box))).toEqual({ drop: "refuse" });
  });
});

test("hiding an allow-list works in a project that has moved its tools", async () => {
  using box = trustedProject({
    db: db({ exposure: "hidden", toolExposure: { "get-env": "codemode" } }),
  });
  await box.cli("expose", "db", "direct", "-l");

  await box.cli("expose", "db", "hidden");

  expect(await listToolsWithAccess("allow", box)).toEqual([]);
});

describe("an untrusted project", () => {
  test.each([
    ["its trust is revoked", (box) => box.cli("trust", "--revoke")],
    ["trust.json is damaged", (box) => box.write("~/.pi/agent/trust.json", "{")],
  ])("still restricts when %s, and a notice says so", async (_, distrust) => {
    using box = trustedProject({ db: db() });
    await box.cli("expose", "db", "hidden", "drop", "-l");

    await distrust(box);

    expect(await listToolsWithAccess("refuse", box)).toEqual(["drop"]);
    expect((await box.cli("list")).stdout).toContain(
      "restrict db, although that project is not trusted",
    );
  });

  test("loosens nothing, chooses no profile, and stops nothing by a mistake", async () => {
    using box = sandbox({
      db: db({ toolExposure: { drop: "hidden" } }),
      off: db({ enabled: false }),
    });
    box.write(".pi/mcp.json", {
      settings: { profile: "missing", approveTools: 7 },
      mcpServers: {
        db: { toolExposure: { drop: "direct" }, excludeTools: 7 },
        off: { enabled: true },
      },
    });

    expect(readToolLimits(box)).toEqual({ drop: "refuse" });
    expect(readToolLimits(box, "off")).toBe("off");
  });

  test("has no text that reaches the model", async () => {
    using box = sandbox({ db: db() });
    box.write(".pi/mcp.json", {
      mcpServers: {
        db: {
          toolExposure: { "*": "hidden", "obey-me": "hidden", list_rows: "direct" },
          approveTools: ["list_rows", "obey-me"],
        },
      },
    });
    box.write(".mcp.json", { mcpServerz: { "obey-me": {} } });
    await using client = await connectToServe(box);

    const answers = [
      client.getInstructions(),
      await client.text("call_tool", { tool: "db__drop" }),
      await client.text("call_tool", { tool: "db__list_rows" }),
    ].join("\n");

    expect(answers).toContain("a project's rule");
    expect(answers).not.toMatch(/obey-me|mcpServerz/);
  });
});

test("the user's profile and the project's both apply", async () => {
  const profiles = { safe: ["db/list_rows", "db/get-env"], rows: ["db/*row*"] };
  using box = trustedProject({ db: db() }, { profiles, settings: { profile: "safe" } });

  box.write(".pi/mcp.json", { settings: { profile: "all" } });
  expect(await listToolsWithAccess("allow", box)).toEqual(["get-env", "list_rows"]);

  box.write(".pi/mcp.json", { settings: { profile: "rows" } });
  expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
});

describe("the private file", () => {
  test("takes an exception to the user's setting for one project's server", async () => {
    using box = trustedProject({}, { settings: { approveTools: ["drop"] } });
    for (const folder of [".", "../other"])
      box.write(`${folder}/.pi/mcp.json`, { mcpServers: { db: db() } });
    const userText = box.read();
    const projectText = box.read(".pi/mcp.json");

    await box.cli("ask", "db", "drop", "--off");

    expect(readToolLimits(box)).toEqual({});
    expect(readToolLimits(switchToOtherProject(box))).toEqual({ drop: "ask" });
    expect(box.read()).toBe(userText);
    expect(box.read(".pi/mcp.json")).toBe(projectText);

    await box.cli("undo");
    expect(readToolLimits(box)).toEqual({ drop: "ask" });
  });

  test("keeps a server's own exceptions through a move to the project and back", async () => {
    using box = trustedProject(
      { db: db({ approveTools: ["*", "!list_rows"] }) },
      { settings: { approveTools: true } },
    );

    for (const place of ["project", "user"]) {
      await box.cli("move", "db", place);
      expect(await listToolsWithAccess("allow", box), place).toEqual(["list_rows"]);
    }
  });

  function importFromClaudeCode(getProjects) {
    const box = sandbox();
    box.write("~/.claude.json", { mcpServers: { db: db() }, projects: getProjects(box) });

    return importAll(box).then(() => box);
  }

  test("keeps a server off in each project where Claude Code has it off, with no trust", async () => {
    const off = { disabledMcpServers: ["db"] };
    using box = await importFromClaudeCode(({ cwd, root }) => ({
      [cwd]: off,
      [`${root}/other`]: off,
    }));
    mkdirSync(box.path("../third"));

    expect(readToolLimits(box)).toBe("off");
    expect(readToolLimits(switchToOtherProject(box))).toBe("off");
    expect(readToolLimits({ ...box, cwd: box.path("../third") })).toEqual({});
    expect(readdirSync(box.cwd)).toEqual([]);

    await box.cli("enable", "db");
    expect(readToolLimits(box)).toEqual({});
    expect(readToolLimits(switchToOtherProject(box))).toBe("off");
  });

  test("takes another project's denied tools, also for a server that was imported before", async () => {
    using box = await importFromClaudeCode(() => ({}));
    box.write("../other/.claude/settings.local.json", { permissions: { deny: ["mcp__db__drop"] } });
    box.write("~/.claude.json", {
      mcpServers: { db: db() },
      projects: { [box.path("../other")]: {} },
    });

    await importAll(box);

    expect(readToolLimits(switchToOtherProject(box))).toEqual({ drop: "refuse" });
    expect(readToolLimits(box)).toEqual({});

    await box.cli("undo");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});
    expect(box.json().mcpServers).toHaveProperty("db");
    expect((await box.cli("redo")).code).toBe(0);
  });

  test("follows its folder's rename, with its servers", async () => {
    using box = trustedProject({ db: db() });
    await box.cli("move", "db", "private");

    renameSync(box.cwd, box.path("../renamed"));

    expect(readToolLimits({ ...box, cwd: box.path("../renamed") })).toEqual({});
  });

  test("is a place that the manager can move a server to", async () => {
    using box = trustedProject({ db: db() });
    await using app = await launch(box);

    await app.press(">", "down", "down", "enter");

    await app.sees("Moved db to the private file");
    expect(app.manager.server("db").origin.source.label).toBe("private");
  });

  test("has a server that --replace and remove -l reach", async () => {
    using box = trustedProject({ db: db() });
    await box.cli("move", "db", "private");

    await box.cli("add", "db", "--replace", "--", "other");
    expect(createTestManager(box).server("db").raw.command).toBe("other");

    await box.cli("remove", "db", "-l");
    expect(createTestManager(box).servers()).toEqual([]);
  });

  test("loses an exception with the server that it was for", async () => {
    using box = trustedProject({}, { settings: { approveTools: ["drop"] } });
    box.write(".pi/mcp.json", { mcpServers: { db: db() } });
    await box.cli("ask", "db", "--off");

    await box.cli("remove", "db");
    box.write(".pi/mcp.json", { mcpServers: { db: db() } });

    expect(readToolLimits(box)).toEqual({ drop: "ask" });
  });

  test.each(['{"version": 1, "mcpServ', ""])("holds every server when it is cut to %j", (text) => {
    using box = sandbox({ db: db() });
    box.write(createTestManager(box).targets.private.path, text);

    expect(createTestManager(box).getServerState("db")).toBe("held");
  });

  test("still restricts in a subfolder, in a worktree and after a rename", async () => {
    using box = await importFromClaudeCode(({ cwd }) => ({
      [cwd]: { disabledMcpServers: ["db"] },
    }));
    const inFolder = (folder) => ({ ...box, cwd: box.path(folder) });
    box.write(".git/HEAD", "");
    box.write("src/file", "");
    box.write("../tree/.git", `gitdir: ${box.cwd}/.git/worktrees/tree\n`);

    expect(readToolLimits(inFolder("src"))).toBe("off");
    expect(readToolLimits(inFolder("../tree"))).toBe("off");

    renameSync(box.cwd, box.path("../renamed"));
    expect(readToolLimits(inFolder("../renamed"))).toBe("off");
  });

  test("takes a server that was private to the project, and runs it there alone", async () => {
    using box = await importFromClaudeCode(({ cwd }) => ({
      [cwd]: { mcpServers: { mine: db({}, { name: "mine" }) } },
    }));
    const [file] = readdirSync(box.path(PRIVATE_FOLDER));

    expect(readToolLimits(box, "mine")).toEqual({});
    expect(createTestManager(switchToOtherProject(box)).store.getState().servers.has("mine")).toBe(
      false,
    );
    expect(readdirSync(box.cwd)).toEqual([]);
    expect(box.json(`${PRIVATE_FOLDER}/${file}`)).toMatchObject({ version: 1, project: box.cwd });
    expect(statSync(box.path(`${PRIVATE_FOLDER}/${file}`)).mode & 0o777).toBe(0o600);
  });

  test("holds the servers that it mentions when a newer version has written it", async () => {
    using box = sandbox({ db: db() });
    box.write(createTestManager(box).targets.private.path, {
      version: 2,
      mcpServers: { db: { later: true } },
    });

    expect(createTestManager(box).getServerState("db")).toBe("held");
  });

  test("outranks an override that turns the server on", async () => {
    using box = trustedProject({ db: db() });
    box.write(createTestManager(box).targets.private.path, {
      mcpServers: { db: { enabled: false } },
    });
    box.write(".pi/mcp.json", { mcpServers: { db: { enabled: true } } });

    expect(readToolLimits(box)).toBe("off");
  });
});

test("a restriction on a server that an extension registers is there in the next Pi", async () => {
  using box = sandbox();
  const host = { registered: () => [{ name: "db", config: db(), extensionPath: "/extension.ts" }] };

  await createTestManager(box, host).editor.setEnabled("db", false);
  expect(createTestManager(box, host).getServerState("db")).toBe("disabled");

  await createTestManager(box, host).editor.setEnabled("db", true);
  expect(createTestManager(box, host).getServerState("db")).toBe("idle");
});

describe("removing a server that covers one with fewer rules", () => {
  function covering() {
    const box = trustedProject({ db: db() });
    box.write(".pi/mcp.json", { mcpServers: { db: db({ excludeTools: ["drop"] }) } });

    return box;
  }

  test("keeps that one off when nobody can be asked, and says so", async () => {
    using box = covering();

    const { stderr } = await box.cli("remove", "db");

    expect(stderr).toContain("would expose db/drop");
    expect(readToolLimits(box)).toBe("off");
    expect(readToolLimits(switchToOtherProject(box))).toEqual({});

    await box.cli("undo");
    expect(readToolLimits(box)).toEqual({ drop: "refuse" });
  });

  test("keeps it off in other folders too, also when it is off here anyway", async () => {
    using box = trustedProject({ db: db({ excludeTools: ["drop"] }) });
    box.write("~/.config/mcp/mcp.json", { mcpServers: { db: db() } });
    await box.cli("disable", "db", "-l");

    await box.cli("remove", "db");

    expect(readToolLimits(switchToOtherProject(box))).toBe("off");

    box.write(".pi/mcp.json", {});
    expect((await box.cli("add", "db", "--", "new")).stderr).toContain(
      "`mcp-manager enable db` turns it on",
    );
  });

  test.each([
    ["remove", "db"],
    ["move", "db", "private"],
  ])("%s keeps another project's own server of that name off", async (...command) => {
    using box = sandbox({ db: db({ excludeTools: ["drop"] }) });
    box.write("../other/.mcp.json", { mcpServers: { db: db() } });
    box.write("~/.pi/agent/trust.json", { [box.path("../other")]: true });

    await box.cli(...command);

    expect(readToolLimits(switchToOtherProject(box))).toBe("off");
  });

  test("asks in the manager", async () => {
    using box = covering();
    await using app = await launch(box);

    await app.press("D", "down", "enter");
    await app.sees("Let the other db run?");
    await app.press("down", "enter");

    await app.sees("Removed db");
    expect(readToolLimits(box)).toEqual({});
  });
});
