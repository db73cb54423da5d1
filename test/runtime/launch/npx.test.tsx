// The real npx installs, against a registry on loopback, and we start what it has installed.
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findNpxFolder } from "../../../src/runtime/launch/npx-folder.ts";
import { launch } from "../../support/app.tsx";
import { readServerVariable } from "../../support/canary.ts";
import { startTestManager } from "../../support/manager.ts";
import { npmRegistry } from "../../support/registry.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";

const npx = (spec, fields = {}) => ({ command: "npx", args: ["-y", spec, "--its-own"], ...fields });
const withTool = (name) => ({ tools: [name] });
const PACKAGES = { notes: { "1.0.0": withTool("one") } };

const getFolder = (box, spec) => findNpxFolder([spec], box.path("~/.npm"));

/** npm sets this variable for whatever it runs. */
const wasStartedByNpx = async (box) =>
  (await readServerVariable(box, "notes", "npm_execpath")) !== "(unset)";

test("an installed server starts with no npm and no request, with its arguments and its programs on PATH", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using registry = await npmRegistry(box, PACKAGES);
  await box.cli("list");
  registry.requests.length = 0;

  expect(await wasStartedByNpx(box)).toBe(false);
  expect((await readServerVariable(box, "notes", "PATH")).split(":")[0]).toBe(
    join(getFolder(box, "notes@1.0.0"), "node_modules/.bin"),
  );
  expect(box.lines("~/ran").at(-1)).toBe('["--its-own"]');
  expect(registry.requests).toEqual([]);
});

test("an untrusted folder's programs are not on its PATH, and a trusted one's are", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using _ = await npmRegistry(box, PACKAGES);
  const programs = dirname(box.write("node_modules/.bin/helper", ""));

  expect(await readServerVariable(box, "notes", "PATH")).not.toContain(programs);
  expect(await wasStartedByNpx(box)).toBe(false);

  box.trust();

  expect(await readServerVariable(box, "notes", "PATH")).toContain(programs);
});

test.each([
  [
    "node-options",
    (box) => box.write("~/.npmrc", `${box.read("~/.npmrc")}node-options=--no-warnings\n`),
  ],
  ["a trusted project's .npmrc", (box) => [box.trust(), box.write(".npmrc", "tag=latest\n")]],
  [
    "an option of npx",
    (box) => box.servers({ notes: { command: "npx", args: ["-y", "--no-fund", "notes@1.0.0"] } }),
  ],
])("with %s, npx starts it", async (_, change) => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using _registry = await npmRegistry(box, PACKAGES);
  change(box);

  expect(await wasStartedByNpx(box)).toBe(true);
});

test("a server that fails without npx is started through it", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using _ = await npmRegistry(box, PACKAGES);
  await box.cli("list");
  const program = join(getFolder(box, "notes@1.0.0"), "node_modules/notes/main.cjs");

  box.write(
    program,
    box.read(program).replace("\n", "\nif (!process.env.npm_execpath) process.exit(1);\n"),
  );

  expect(await wasStartedByNpx(box)).toBe(true);
});

test("an unpinned server upgrades after a day and at a reconnect, and starts when the registry is silent", async () => {
  using box = sandbox({ notes: npx("notes") });
  const versions = { "1.0.0": withTool("one") };
  using registry = await npmRegistry(box, { notes: versions });
  const listTools = async () => (await box.cli("list")).stdout;
  const letADayPass = () => {
    const note = `~/.pi/agent/mcp-manager/npx/${readdirSync(box.path("~/.pi/agent/mcp-manager/npx"))[0]}`;

    box.write(note, { ...box.json(note), nextCheckAt: Date.now() - 1 });
  };
  await listTools();

  versions["2.0.0"] = withTool("two");
  expect(await listTools()).toMatch(/\bone\b/);

  // On a busy machine, npm may need more than the few seconds that a check gets.
  const listAfterADay = () => {
    letADayPass();

    return listTools();
  };
  await expect.poll(listAfterADay).toMatch(/\btwo\b/);

  versions["3.0.0"] = withTool("three");
  await using manager = await startTestManager(box);
  const reconnect = () =>
    manager.restart(manager.server("notes")).then(() => manager.getToolNames("notes"));
  await expect.poll(reconnect).toContain("three");

  registry.hold(() => true);
  expect(await listAfterADay()).toMatch(/\bthree\b/);
});

test("a first install shows as installing, outlasts Ctrl+C and the timeout, and runs only once", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using registry = await npmRegistry(box, PACKAGES);
  const isDownload = ({ pathname }) => pathname.endsWith(".tgz");
  const listDownloads = () => registry.requests.filter(({ url }) => isDownload(url));
  const release = registry.hold(isDownload);

  const first = box.start(process.execPath, [CLI, "list"]);
  await expect.poll(listDownloads).toHaveLength(1);
  first.kill("SIGINT");
  await once(first, "exit");

  box.servers({ notes: npx("notes@1.0.0", { timeout: 3 }) });
  await using app = await launch(box, { settle: false });
  await expect.poll(app.text).toMatch(/notes installing.*Installing for (?:[4-9]|\d\d) s/);
  release();

  await expect.poll(() => app.row("notes")).not.toContain("installing");
  expect(app.text()).not.toContain("registry gave no answer");
  expect(listDownloads()).toHaveLength(1);

  box.servers({ notes: npx("notes@1.0.0") });
  expect((await box.cli("list")).stdout).toContain("notes: connected");
});

test("a package that isn't installed fails with the cause when the registry is silent, or doesn't have it", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0", { timeout: 1 }), other: npx("other") });
  using registry = await npmRegistry(box, PACKAGES);
  registry.hold(({ pathname }) => pathname === "/notes");

  const { stdout } = await box.cli("list");

  expect(stdout).toContain(
    "notes@1.0.0 isn't installed yet, and npm's registry gave no answer in 1 s",
  );
  expect(stdout).toContain("npm has no such package");
});

test("doctor names a damaged folder, and F installs it again with the server's own files", async () => {
  using box = sandbox({ notes: npx("notes@1.0.0") });
  using _ = await npmRegistry(box, PACKAGES);
  await box.cli("list");
  const folder = getFolder(box, "notes@1.0.0");
  const data = box.write(join(folder, "node_modules/notes/memory.jsonl"), "Remember me");
  rmSync(join(folder, "node_modules/notes/main.cjs"));

  expect((await box.cli("doctor")).stdout).toContain(`move ${folder} away`);

  await using app = await launch(box);
  await app.press("F");

  await expect.poll(() => app.row("notes")).toContain("connected");
  expect(box.read(data)).toBe("Remember me");
});
