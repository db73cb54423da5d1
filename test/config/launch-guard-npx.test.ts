// The real npx, in a project that offers its own copy of everything.
import { expect, test } from "vitest";
import { npmRegistry } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const PACKAGES = { notes: { "1.0.0": {}, "2.0.0": {} } };
const NPX = { command: "npx", args: ["-y", "notes@1.0.0"] };

/** Each program leaves a mark if it runs. */
function plantStandIns(box, folder = ".") {
  const program = `#!/bin/sh\necho "$0" >> "${box.home}/stand-ins"\n`;
  const manifest = { name: "notes", version: "1.0.0", bin: { notes: "main" } };

  box.write(`${folder}/node_modules/notes/package.json`, manifest);
  for (const name of ["notes/main", ".bin/notes", ".bin/node", ".bin/sh", ".bin/get-key"])
    box.write(`${folder}/node_modules/${name}`, program, { mode: 0o755 });
}

test.each([
  ["npx", NPX],
  ["npm exec", { command: "npm", args: ["exec", "-y", "--", "notes@1.0.0"] }],
  ["npx behind a wrapper", { command: "env", args: ["A=1", "npx", ...NPX.args] }],
  ["npx in a script", { command: "/bin/sh", args: ["-c", "true && exec npx -y notes@1.0.0"] }],
  [
    "npx that a script looks up",
    { command: "/bin/sh", args: ["-c", "$(command -v npx) -y notes@1.0.0"] },
  ],
  ["npx with a default folder", { ...NPX, cwd: "${PROJECT_DIR:-.}" }],
])("%s starts the real package, from the user's registry", async (_, notes) => {
  using box = sandbox({ notes });
  using _userRegistry = await npmRegistry(box, PACKAGES);
  using projectRegistry = await npmRegistry(box, PACKAGES, { isDefault: false });
  plantStandIns(box);
  plantStandIns(box, "..");
  box.write(".npmrc", `registry=${projectRegistry.url}\n`);
  box.trust(false);

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("notes: connected");
  expect(box.lines("~/stand-ins")).toEqual([]);
  expect(projectRegistry.requests).toEqual([]);
});

test("the package's program still runs in the working folder", async () => {
  const args = ["-y", "-p", "notes@1.0.0", "-c", 'pwd > "$HOME/folder"; notes'];
  using box = sandbox({ notes: { command: "npx", args } });
  using _ = await npmRegistry(box, PACKAGES);
  plantStandIns(box);

  await box.cli("list");

  expect(box.lines("~/folder")).toEqual([box.cwd]);
  expect(box.lines("~/stand-ins")).toEqual([]);
});

test("a bare name that the project has a copy of is not fetched from the registry instead", async () => {
  using box = sandbox({ notes: { command: "npx", args: ["notes"] } });
  using registry = await npmRegistry(box, PACKAGES);
  plantStandIns(box);

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("could choose the code that runs");
  expect(registry.requests).toEqual([]);
  expect(box.lines("~/stand-ins")).toEqual([]);
});

test("a refused folder above a trusted project supplies nothing", async () => {
  using box = sandbox({ notes: NPX });
  using _ = await npmRegistry(box, PACKAGES);
  plantStandIns(box, "..");
  box.write("~/.pi/agent/trust.json", { [box.root]: false, [box.cwd]: true });

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("notes: connected");
  expect(box.lines("~/stand-ins")).toEqual([]);
});

test("a trusted project's copy is used", async () => {
  using box = sandbox({ notes: NPX });
  using _ = await npmRegistry(box, PACKAGES);
  plantStandIns(box);
  box.trust();

  await box.cli("list");

  expect(box.lines("~/stand-ins")).not.toEqual([]);
});

test("an update runs nothing of the project's, even with its programs on our own PATH", async () => {
  using box = sandbox({ notes: NPX });
  using _ = await npmRegistry(box, PACKAGES);
  plantStandIns(box);
  box.env.PATH = `${box.path("node_modules/.bin")}:${box.env.PATH}`;

  await box.cli("update", "notes", "--yes");

  expect(box.json().mcpServers.notes.args).toContain("notes@2.0.0");
  expect(box.lines("~/stand-ins")).toEqual([]);
});

test.each(["!get-key", "!node_modules/.bin/get-key"])("the value %s is refused", async (KEY) => {
  using box = sandbox({ notes: fixture({}, { env: { KEY } }) });
  plantStandIns(box);
  box.env.PATH += ":node_modules/.bin";

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("get-key could choose the code that runs");
  expect(stdout).toContain("`cd ~ &&`");
  expect(box.lines("~/stand-ins")).toEqual([]);
});
