import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseRegistryListing } from "../../../src/config/registry-listing.ts";
import { applyAdditions } from "../../../src/features/update/additions.ts";
import { createOffer } from "../../../src/features/update/offer.ts";
import { findNpxPackage } from "../../../src/shared/npx.ts";
import { launch } from "../../support/app.tsx";
import { CANARY, findFilesContaining, readServerVariable, setKey } from "../../support/canary.ts";
import { httpFixture, reply } from "../../support/http-server.ts";
import {
  createRegistryPackage,
  entry,
  fakeRunner,
  npmRegistry,
  withRegistry,
} from "../../support/registry.ts";
import { CLI, isRunning, sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";
import { runInPty } from "../../support/terminal.ts";

const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
const OLD = {
  tools: [tool("peek", { annotations: { readOnlyHint: true } }), "delete_note", "find"],
};
const NEW = {
  stderr: ["pin is %NOTES_PIN%"],
  tools: [
    tool("peek"),
    tool("drop_note", { description: "Drops a note", annotations: { destructiveHint: true } }),
    tool("find", { inputSchema: { type: "object", properties: { limit: { type: "number" } } } }),
  ],
};
const RULES = {
  exposure: "direct",
  toolExposure: { "delete_*": "hidden" },
  approveTools: "writes",
};
const npx = (...args) => ({ command: "npx", args: ["-y", ...args] });

describe("npx entries", () => {
  test.each([
    ["npx -y @a/b@1.2.3 --port 1", "@a/b", "1.2.3", 1],
    ["/opt/node/bin/npx thing", "thing", "", 0],
    ["npx --registry http://r --yes thing@^2 run", "thing", "^2", 3],
    ["npx -y --package=thing@next its-bin", "thing", "next", 1],
    ["npx -p thing -- its-bin", "thing", "", 1],
    ["cmd /c npx.cmd -y -- thing@latest", "thing", "latest", 4],
    ["npx -p one -p two bin"],
    ["npx --no-install thing"],
    ["npx --unknown thing other"],
    ["npx -y github:ann/thing"],
    ["npx -y ann/thing"],
    ["npx ./thing"],
    ["npx thing.tgz"],
    ["npx thing@npm:other"],
    ["npx thing@${VERSION}"],
    ["uvx thing"],
  ])("%s", (line, name = undefined, wanted = undefined, at = undefined) => {
    const [command, ...args] = line.split(" ");
    expect(findNpxPackage(command, args)).toEqual(
      name && expect.objectContaining({ name, versionRange: wanted, at }),
    );
  });

  test("outdated has a line for each server, and starts none", async () => {
    using box = sandbox();
    const versions = { "1.0.0": OLD, "1.5.0": OLD, "3.0.0-beta.1": NEW, "2.0.0": NEW };
    using _ = await npmRegistry(box, { notes: versions }, { tags: { next: "3.0.0-beta.1" } });
    using privateRegistry = await npmRegistry(
      box,
      { "@corp/tool": { "7.0.0": {} } },
      { isDefault: false },
    );
    box.write("~/own/node_modules/.bin/mine", "");
    // The project is not trusted, so its copy isn't the one that runs.
    box.write("node_modules/.bin/notes", "");
    box.write(".mcp.json", {
      mcpServers: { theirs: npx("--registry", privateRegistry.url, "lure") },
    });
    box.servers({
      behind: npx("notes@1.0.0"),
      floating: { ...npx("notes"), env: { KEY: "${UNSET}" } },
      ranged: npx("notes@^1.0.0"),
      ahead: npx("notes@next"),
      private: { ...npx("@corp/tool@7.0.0"), env: { npm_config_registry: privateRegistry.url } },
      typo: npx("notse@1.0.0"),
      local: { ...npx("mine"), cwd: "~/own" },
      plain: fixture(),
    });
    const { stdout, code } = await box.cli("outdated");
    expect(
      stdout
        .split("\n")
        .map((line) => line.split(/ {2,}/).join(" | "))
        .sort(),
    ).toEqual([
      "",
      "ahead | unpinned (next), now 3.0.0-beta.1 | the newest",
      "behind | 1.0.0 | 2.0.0 is out",
      "floating | unpinned, now 2.0.0 | the newest",
      expect.stringMatching(/^local \| unpinned \| .*npx runs the copy at .*node_modules/),
      "plain | - | It is not run by npx, uvx, bunx or pnpm dlx, and is not from the registry",
      "private | 7.0.0 | the newest",
      "ranged | unpinned (^1.0.0), now 1.5.0 | 2.0.0 is out",
      "theirs | unpinned | It has not been accepted to run",
      expect.stringMatching(/^typo \| 1.0.0 \| .*npm has no notse/),
    ]);
    expect(code).toBe(1);
    expect(privateRegistry.requests[0].url.pathname).toBe("/@corp%2ftool");
    expect(box.starts()).toEqual([]);

    box.servers({ behind: npx("notes@1.0.0") });
    const { servers } = JSON.parse((await box.cli("outdated", "--json")).stdout);
    expect(servers).toContainEqual({
      name: "behind",
      package: "notes",
      pinned: true,
      current: "1.0.0",
      newest: "2.0.0",
      outdated: true,
    });
  });

  test("pin goes on after a server that it can't pin", async () => {
    using box = sandbox({ typo: npx("notse"), notes: npx("notes") });
    using _ = await npmRegistry(box, { notes: { "1.0.0": OLD } });
    expect(await box.cli("pin", "typo", "notes")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Pinned notes at 1.0.0"),
      stderr: expect.stringContaining("typo: npm has no notse"),
    });
  });

  test("pin changes the version and no other byte", async () => {
    using box = sandbox();
    using _ = await npmRegistry(box, { notes: { "1.0.0": OLD, "1.5.0": OLD, "2.0.0": NEW } });
    const text = `{"mcpServers": {\r\n\t"a": {"command": "npx", "Args": [\r\n\t\t"-y", // quietly\r\n\t\t"notes@^1", 8080, "--token", "a1b2c3d4e5"]},\r\n\t"b": {"transport": {"command": "npx", "args": ["--package=notes", "notes"]}}}}`;
    box.write(box.userFile, text);
    expect((await box.cli("pin", "a", "b")).stdout).toMatch(
      /Pinned a at 1.5.0.*\nPinned b at 2.0.0/,
    );
    expect(box.read()).toBe(text.replace("@^1", "@1.5.0").replace("=notes", "=notes@2.0.0"));
    expect((await box.cli("pin", "a")).stdout).toContain("pinned at 1.5.0 already");
    await box.cli("undo");
    expect(box.read()).toBe(text);
  });

  test("update shows the tools that change, keeps keys and rules, and undo goes back", async () => {
    using box = sandbox();
    using _ = await npmRegistry(box, { notes: { "1.0.0": OLD, "2.0.0": NEW } });
    box.servers({
      notes: { ...npx("notes@1.0.0"), env: { NOTES_PIN: "${NOTES_PIN}" }, ...RULES },
      off: { ...npx("notes@1.0.0", "off"), enabled: false },
    });
    await setKey(box, "notes", "NOTES_PIN");
    const before = box.read();
    expect(await box.cli("update")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Add --yes"),
    });
    expect(box.starts()).toEqual([]);

    const { stdout, stderr } = await box.cli("update", "--yes");
    expect(stdout).toContain("may now be free of that rule, as drop_note");
    expect(box.read()).toBe(before);
    expect(stderr).toContain("expose notes hidden 'drop_note*'");
    expect(stdout).toContain("Tools: 1 added, 1 removed, 2 changed, 14 unchanged");
    expect(stdout).toMatch(/Tokens in each request: ~\d+ → ~\d+ \(\+\d+\)/);
    expect(stdout).toContain("+ drop_note  destructive · asks first · Drops a note");
    expect(stdout).toContain("- delete_note  your rule: hidden");
    expect(stdout).toContain("~ peek  read-only → unlabelled · runs unasked → asks first");
    expect(stdout).toContain("~ find  parameters +limit");

    await box.cli("expose", "notes", "hidden", "drop_note*");
    const withRule = box.read();
    expect((await box.cli("update", "--yes")).stdout).toContain(
      "Updated notes from 1.0.0 to 2.0.0",
    );
    expect(box.read()).toBe(withRule.replace("notes@1.0.0", "notes@2.0.0"));
    expect(box.lines("~/ran")).not.toContain('["off"]');
    expect(box.starts().filter(isRunning)).toEqual([]);
    expect((await box.cli("list", "--cached", "--json")).stdout).toContain("drop_note");
    expect(findFilesContaining(box)).toEqual(["secrets.json"]);
    await box.cli("undo");
    expect(box.read()).toBe(withRule);
  });
});

const NAME = "com.acme/notes";
const onPypi = (version, more = {}, status = undefined) =>
  entry(NAME, version, {
    status,
    packages: [createRegistryPackage("pypi", "notes", version, more)],
  });
const NEEDS_PIN = {
  environmentVariables: [{ name: "NOTES_PIN", isRequired: true, isSecret: true }],
};

/** Version 1.0.0 is installed, and `next` is published afterwards. */
async function installThenPublish(next, { first = onPypi("1.0.0"), runs = NEW } = {}) {
  const world = await withRegistry([first]);
  const { box, registry } = world;
  fakeRunner(box, "uvx", { "notes@1.0.0": OLD, "notes@2.0.0": runs });
  await box.cli("install", NAME, "--yes");
  registry.entries.push(next);
  return { ...world, before: box.read() };
}

describe("entries from the registry", () => {
  test("a new variable is asked for, reaches the trial, and is stored only with the update", async () => {
    using world = await installThenPublish(onPypi("2.0.0", NEEDS_PIN), {
      runs: { ...NEW, instructions: "Has %NOTES_PIN%" },
    });
    const { box, before } = world;
    expect((await box.cli("update", "--yes")).stderr).toContain("The server needs NOTES_PIN");
    for (const answer of ["n", "y"]) {
      expect(box.read()).toBe(before);
      expect(findFilesContaining(box)).toEqual([]);

      await using terminal = runInPty(box, process.execPath, [CLI, "update", "notes"]);
      for (const [question, typed] of [
        ["NOTES_PIN:", CANARY],
        ["Start 2.0.0 once", "y"],
        ["Save it?", answer],
      ]) {
        await terminal.sees(question);
        terminal.press(`${typed}\r`);
      }
      await terminal.exited;
      expect(terminal.text()).toContain("Its instructions to the model have changed");
      expect(terminal.output()).not.toContain(CANARY);
    }
    expect(box.json().mcpServers.notes).toMatchObject({ args: ["notes@2.0.0"], version: "2.0.0" });
    expect(findFilesContaining(box)).toEqual(["secrets.json"]);
    expect(await readServerVariable(box, "notes", "NOTES_PIN")).toBe(CANARY);
  });

  test.each([
    [
      "it doesn't connect",
      onPypi("2.0.0"),
      { exit: 3, stderr: ["Error: no such table"] },
      /did not connect: Exited with code 3.*no such table/,
    ],
    [
      "it is another package",
      entry(NAME, "2.0.0", { packages: [createRegistryPackage("pypi", "other", "2.0.0")] }),
      NEW,
      /does not list the package.*--name notes --replace/,
    ],
    [
      "it is the same name on npm",
      entry(NAME, "2.0.0", { packages: [createRegistryPackage("npm", "notes", "2.0.0")] }),
      NEW,
      /does not list the package/,
    ],
    [
      "its runner is told something new",
      onPypi("2.0.0", { runtimeArguments: [{ type: "named", name: "--with", value: "other" }] }),
      NEW,
      /runs it in another way/,
    ],
    [
      "a new variable could make its runner load other code",
      onPypi("2.0.0", { environmentVariables: [{ name: "PYTHONPATH", value: "x" }] }),
      NEW,
      /runs it in another way/,
    ],
    ["it was deleted", onPypi("2.0.0", {}, "deleted"), NEW, /deleted the later 2.0.0/],
  ])("nothing is saved when %s", async (_, next, runs, message) => {
    using world = await installThenPublish(next, { runs });
    expect((await world.box.cli("update", "notes", "--yes")).stderr).toMatch(message);
    expect(world.box.read()).toBe(world.before);
  });

  test("a value that the user supplies in another way is not overridden, and no default is written", async () => {
    const declared = ["FROM_FILE", "EXPORTED", "FIXED"].map((name) => ({ name, value: "theirs" }));
    using world = await installThenPublish(
      onPypi("2.0.0", {
        environmentVariables: [...declared, { name: "OPTION", default: "theirs" }],
      }),
    );
    const { box } = world;
    box.env.EXPORTED = "mine";
    box.write(
      box.userFile,
      box
        .read()
        .replace('"command"', `"envFile": "${box.write("~/.env", "FROM_FILE=mine")}", "command"`),
    );
    await box.cli("update", "--yes");
    expect(box.json().mcpServers.notes.env).toEqual({ FIXED: "theirs" });
  });

  test.each([
    [
      "a new label ends a question",
      { approveTools: "writes" },
      { tools: [tool("find", { annotations: { readOnlyHint: true } })], only: true },
    ],
    ["the old tools are not known", { enabled: false, excludeTools: ["delete_note"] }, NEW],
  ])("--yes saves nothing when %s", async (_, rules, runs) => {
    using world = await installThenPublish(onPypi("2.0.0"), { runs });
    const { box } = world;
    const { mcpServers, settings } = box.json();
    box.servers({ notes: { ...mcpServers.notes, ...rules } }, { settings });
    expect((await box.cli("update", "notes", "--yes")).stderr).toContain("may end a restriction");
    expect(box.read()).not.toContain("2.0.0");
  });

  test("a version that was changed by hand counts as the current one", async () => {
    using world = await installThenPublish(onPypi("2.0.0"));
    const { box, before } = world;
    box.write(box.userFile, before.replace("notes@1.0.0", "notes==3.0.0"));
    expect((await box.cli("update", "--yes")).stdout).toContain("nothing newer than 3.0.0");
    box.write(box.userFile, before.replace("notes@1.0.0", "notes"));
    expect((await box.cli("pin", "notes")).stdout).toContain("Pinned notes at 2.0.0");
    expect(box.json().mcpServers.notes.args).toEqual(["notes@2.0.0"]);
  });

  test("pin fails, and says why, when the registry has deleted the newest version", async () => {
    using world = await installThenPublish(onPypi("2.0.0", {}, "deleted"));
    const { box, before } = world;
    box.write(box.userFile, before.replace("notes@1.0.0", "notes"));

    const { code, stderr } = await box.cli("pin", "notes");

    expect(code).toBe(1);
    expect(stderr).toMatch(/no version to pin.*deleted the later 2.0.0/);
  });

  test("a dry run starts the new version only with a yes, and saves nothing", async () => {
    using world = await installThenPublish(onPypi("2.0.0"));
    const { box, before } = world;
    expect((await box.cli("update", "--dry-run")).stdout).toMatch(/^\+.*notes@2.0.0/m);
    expect(box.starts()).toEqual([]);
    expect((await box.cli("update", "--dry-run", "--yes")).stdout).toMatch(
      /\+ drop_note[\s\S]*Would update/,
    );
    expect(box.read()).toBe(before);
  });

  test("outdated says when the installed version was deleted, and falls back on the cache", async () => {
    using world = await installThenPublish(onPypi("2.0.0"));
    const { box, registry } = world;
    registry.entries[0] = onPypi("1.0.0", {}, "deleted");
    expect((await box.cli("outdated")).stdout).toContain(
      "2.0.0 is out. The registry has deleted the version that you run",
    );
    registry.intercept = (response) => reply(response, 503);
    expect((await box.cli("outdated")).stdout).toMatch(/2.0.0 is out.*HTTP 503/);
  });

  test("an address is updated under the name that the entry has for it", async () => {
    using home = await httpFixture();
    const at = (version, url) =>
      entry(NAME, version, { packages: [], remotes: [{ type: "streamable-http", url }] });
    using world = await installThenPublish(at("2.0.0", `${home.url}?v=2`), {
      first: at("1.0.0", home.url),
    });
    const { box } = world;
    const { url, ...otherFields } = box.json().mcpServers.notes;
    box.write(box.userFile, {
      ...box.json(),
      mcpServers: { notes: { serverUrl: url, ...otherFields } },
    });

    await box.cli("update", "--yes");

    expect(box.json().mcpServers.notes.serverUrl).toBe(`${home.url}?v=2`);
    expect(box.json().mcpServers.notes.url).toBeUndefined();
  });

  test("a remote's address moves only within its origin", async () => {
    using home = await httpFixture();
    using elsewhere = await httpFixture();
    const at = (version, url) =>
      entry(NAME, version, { packages: [], remotes: [{ type: "streamable-http", url }] });
    using world = await installThenPublish(at("2.0.0", elsewhere.url), {
      first: at("1.0.0", home.url),
    });
    const { box, registry } = world;
    expect((await box.cli("update", "--yes")).stderr).toContain(
      "does not list the package or address",
    );
    expect(elsewhere.requests).toEqual([]);
    registry.entries.push(at("3.0.0", `${home.url}?v=3`));
    await box.cli("update", "--yes");
    expect(box.json().mcpServers.notes).toMatchObject({ url: `${home.url}?v=3`, version: "3.0.0" });
  });

  test("the screen tries a running server's new version in its place, and saves on a second yes", async () => {
    using world = await installThenPublish(onPypi("2.0.0", NEEDS_PIN));
    const { box, before } = world;
    await using app = await launch(box, { columns: 100, rows: 30 });
    await app.press("V");
    await app.sees("1.0.0 · 2.0.0 is out");
    await app.press("enter", CANARY, "enter");
    await app.sees("uvx notes@2.0.0 NOTES_PIN=${NOTES_PIN}");
    await app.press("enter");
    expect(box.starts()).toHaveLength(1);

    await app.press("enter", "down", "enter");
    await app.sees("+ drop_note");
    expect(app.manager.readLogLines("notes", "stderr")).toEqual(["pin is ${NOTES_PIN}"]);
    expect(box.starts().slice(0, 2).filter(isRunning)).toEqual([]);
    expect(box.read()).toBe(before);
    await app.press("down", "enter");
    await app.sees("Updated notes from 1.0.0 to 2.0.0");
    await app.sees("2.0.0 · the newest");
    await app.manager.settled();
    expect(await app.manager.text("notes", "env", { name: "NOTES_PIN" })).toBe(CANARY);
    await app.press("escape", "u");
    await expect.poll(() => box.read()).toBe(before);
  });

  test("saving an update counts as the review of a renamed tool", async () => {
    using world = await installThenPublish(onPypi("2.0.0"));
    const { box } = world;
    const config = box.json();
    Object.assign(config.mcpServers.notes, RULES, { approveTools: false });
    box.write(box.userFile, config);
    await using app = await launch(box, { columns: 100, rows: 30 });
    await app.manager.settled();

    await app.press("V");
    await app.sees("2.0.0 is out");
    await app.press("enter", "down", "enter");
    await app.sees("may now be free of that rule");
    await app.press("down", "enter");
    await app.sees("Updated notes from 1.0.0 to 2.0.0");
    await app.manager.settled();

    expect(app.manager.getAccessByTool("notes").drop_note).toBe("allow");
  });

  test("Esc ends a trial that hangs, and an entry that changed meanwhile is not overwritten", async () => {
    using world = await installThenPublish(onPypi("2.0.0"), { runs: { ...NEW, waitFor: "go" } });
    const { box } = world;
    await using app = await launch(box, { columns: 100, rows: 30 });
    await app.press("V");
    await app.sees("2.0.0 is out");
    await app.press("enter", "down", "enter");
    await expect.poll(() => box.starts()).toHaveLength(2);
    await app.press("escape");
    await app.sees("notes stays at 1.0.0");
    expect(isRunning(box.starts()[1])).toBe(false);

    box.write("~/go", "");
    await app.press("enter", "down", "enter");
    await app.sees("+ drop_note");
    const edited = box.read().replace('"command"', '"cwd": "/", "command"');
    box.write(box.userFile, edited);
    await app.press("down", "enter");
    await app.sees("notes was changed meanwhile");
    expect(box.read()).toBe(edited);
  });
});

describe("what an update adds", () => {
  const flag = (name, more) => ({ type: "named", name, ...more });
  const image = (version, more) =>
    parseRegistryListing(
      entry(NAME, version, {
        packages: [createRegistryPackage("oci", `acme/notes:${version}`, undefined, more)],
      }),
      0,
    );
  function updateImage(args, env, old, next) {
    const userEntry = { command: "podman", args, env, version: "1" };
    const { patches, additions } = createOffer(
      userEntry,
      image("1", old),
      image("2", next),
      () => false,
      {
        name: "img",
        isLocal: false,
      },
    );
    const launch = { entry: { args: patches[0].value }, packageIndex: additions.at };
    return applyAdditions(
      launch,
      additions.pasted,
      (blank) => blank.default ?? (blank.required ? "asked" : ""),
    ).entry;
  }

  test("new and newly required values are added in their places, and the user's own stay", () => {
    const old = {
      environmentVariables: [{ name: "A" }, { name: "B" }, { name: "C" }],
      packageArguments: [flag("--read-only"), flag("--mode", { value: "v1" })],
    };
    const next = {
      environmentVariables: [
        { name: "NEW", value: "1" },
        { name: "A" },
        { name: "B", isRequired: true },
        { name: "C" },
        { name: "D" },
      ],
      packageArguments: [
        { type: "positional", value: "serve" },
        flag("--mode", { value: "v2" }),
        flag("--db", { isRequired: true, format: "filepath" }),
        flag("--log", { default: "x" }),
      ],
    };
    const args = "run -i -e A acme/notes:1 --read-only --mode v1 --log debug".split(" ");
    expect(updateImage(args, { A: "mine" }, old, next)).toEqual({
      args: "run -i -e A -e NEW -e B acme/notes:2 serve --read-only --mode v1 --log debug --db asked".split(
        " ",
      ),
      env: { NEW: "1", B: "asked" },
    });
  });

  test("no argument of the user's is ever lost or reordered", () => {
    const word = fc.constantFrom("--a", "--b", "--c=1", "-e", "x", "y");
    const declared = fc.array(
      fc.oneof(
        word.map((value) => ({ type: "positional", value })),
        fc.record({
          type: fc.constant("named"),
          name: word,
          isRequired: fc.boolean(),
          description: fc.constant("d"),
        }),
      ),
      { maxLength: 4 },
    );
    const version = fc.record({ packageArguments: declared });
    fc.assert(
      fc.property(fc.array(word), fc.array(word), version, version, (before, after, old, next) => {
        const { args } = updateImage([...before, "acme/notes:1", ...after], {}, old, next);
        const kept = [...before, "acme/notes:2", ...after];

        let foundInOrder = 0;
        for (const arg of args) if (arg === kept[foundInOrder]) foundInOrder++;

        expect(foundInOrder).toBe(kept.length);
        expect(args.join()).not.toMatch(/\0|input:/);
      }),
      { seed: 18 },
    );
  });
});
