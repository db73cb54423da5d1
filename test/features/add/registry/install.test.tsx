import { describe, expect, test } from "vitest";
import { launch } from "../../../support/app.tsx";
import { CANARY, findFilesContaining, readServerVariable } from "../../../support/canary.ts";
import { httpFixture, reply } from "../../../support/http-server.ts";
import {
  createRegistryPackage,
  entry,
  fakeRunner,
  withRegistry,
} from "../../../support/registry.ts";
import { CLI } from "../../../support/sandbox.ts";
import { runInPty } from "../../../support/terminal.ts";

const NAME = "com.acme/notes";
const INPUTS = {
  environmentVariables: [
    { name: "NOTES_PIN", description: "From your account", isRequired: true, isSecret: true },
    { name: "MODE", value: "!echo $HOME" },
    { name: "COLOUR" },
  ],
  packageArguments: [{ type: "named", name: "--depth", default: "2" }],
};
const notesEntry = (...packages) => entry(NAME, "1.2.0", { packages });
const onPypi = notesEntry(createRegistryPackage("pypi", "acme-notes", "1.2.0", INPUTS));

const setUp = (...entries) => withRegistry(entries);

describe("install", () => {
  test("the server gets none of the environment's keys, and the preview says so", async () => {
    using world = await setUp(notesEntry(createRegistryPackage("pypi", "acme-notes", "1.2.0")));
    const { box } = world;
    fakeRunner(box, "uvx", { "acme-notes@1.2.0": {} });
    Object.assign(box.env, { OPENAI_API_KEY: CANARY, EDITOR: "vi" });

    const { stderr } = await box.cli("install", NAME, "--yes");

    expect(stderr).toContain("It gets none of the keys in your environment");
    expect(await readServerVariable(box, "notes", "EDITOR")).toBe("vi");
    expect(await readServerVariable(box, "notes", "OPENAI_API_KEY")).not.toContain(CANARY);
  });

  test("each kind becomes an ordinary entry at an exact version", async () => {
    using remote = await httpFixture();
    const kinds = {
      npm: [createRegistryPackage("npm", "@acme/notes", "1.2.1"), "npx -y @acme/notes@1.2.1"],
      pypi: [createRegistryPackage("pypi", "acme-notes", "1.2.0"), "uvx acme-notes@1.2.0"],
      oci: [
        createRegistryPackage("oci", "ghcr.io/acme/notes:1.2.0"),
        "docker run -i --rm ghcr.io/acme/notes:1.2.0",
      ],
      nuget: [createRegistryPackage("nuget", "Acme.Notes", "1.2.0"), "dnx --yes Acme.Notes@1.2.0"],
    };
    using world = await setUp(
      ...Object.entries(kinds).map(([kind, [item]]) =>
        entry(`com.acme/${kind}`, "1.2.0", { packages: [item] }),
      ),
      entry("com.acme/far", "1.2.0", {
        packages: [],
        remotes: [{ type: "streamable-http", url: remote.url }],
      }),
    );
    const { box, registry } = world;
    const runs = await Promise.all(
      [...Object.keys(kinds), "far"].map((kind) => box.cli("install", `com.acme/${kind}`, "--yes")),
    );
    const { mcpServers } = box.json();
    for (const [kind, [, line]] of Object.entries(kinds))
      expect([mcpServers[kind].command, ...mcpServers[kind].args].join(" ")).toBe(line);
    expect(mcpServers.far).toEqual({
      url: remote.url,
      gallery: `${registry.url}/v0.1/servers/com.acme%2Ffar`,
      version: "1.2.0",
    });
    expect(runs[3].stderr).toMatch(
      /owned by acme.com\nNobody has vetted[\s\S]*dnx isn't on PATH[\s\S]*will run:\n +dnx/,
    );
    const listed = await box.cli("list", "far");
    expect(listed.stdout).toContain("connected");
    expect(listed.stdout + listed.stderr).not.toMatch(/gallery|not a known field/);
  });

  test("nothing is saved without a yes, a needed value or a full name", async () => {
    using world = await setUp(onPypi, entry("com.spam/notes", "1.0.0", { status: "deleted" }));
    const { box } = world;
    const before = box.read();
    const set = ["--set", "NOTES_PIN=${PIN}"];
    const cases = [
      [[NAME, ...set], 1, "Add --yes"],
      [[NAME, "--yes"], 1, "The server needs NOTES_PIN"],
      [[NAME, "--yes", "--set", "NOTES_PINS=1"], 2, 'Did you mean "NOTES_PIN"'],
      [[NAME, "--yes", "--pick", "2"], 2, "in 1 way"],
      [["notes", "--yes"], 2, "mcp-manager search notes"],
      [["com.acme/gone", "--yes"], 1, "The registry has no com.acme/gone"],
      [["com.spam/notes", "--yes"], 1, "spam or malware"],
      [[NAME, "--dry-run", ...set], 0, "Would add"],
    ];

    const runs = await Promise.all(cases.map(([args]) => box.cli("install", ...args)));

    for (const [index, [args, code, message]] of cases.entries()) {
      const run = runs[index];

      expect(run.code, args.join(" ")).toBe(code);
      expect(run.stdout + run.stderr).toContain(message);
    }
    expect(box.read()).toBe(before);
  });

  test("in a terminal it asks, stores the secret, and keeps the registry's values as text", async () => {
    using world = await setUp(onPypi);
    const { box } = world;
    fakeRunner(box, "uvx", { "acme-notes@1.2.0": {} });
    await using terminal = runInPty(box, process.execPath, [CLI, "install", NAME]);
    for (const [question, answer] of [
      ["depth (optional; the server's default is 2):", ""],
      ["NOTES_PIN:", CANARY],
      ["COLOUR (optional):", ""],
      ["Install it?", "y"],
    ]) {
      await terminal.sees(question);
      terminal.press(`${answer}\r`);
    }
    expect((await terminal.exited).exitCode).toBe(0);
    expect(terminal.output()).not.toContain(CANARY);
    expect(findFilesContaining(box)).toEqual(["secrets.json"]);
    expect(box.json().mcpServers.notes.args).toEqual(["acme-notes@1.2.0"]);
    expect(await readServerVariable(box, "notes", "NOTES_PIN")).toBe(CANARY);
    expect(await readServerVariable(box, "notes", "MODE")).toBe("!echo $HOME");
  });

  test("a way that can run here comes first, and one with a checksum is not offered", async () => {
    using world = await setUp(
      notesEntry(
        createRegistryPackage("npm", "notes", "1.2.0", { fileSha256: "a".repeat(64) }),
        createRegistryPackage("nuget", "Notes", "1.2.0"),
        createRegistryPackage("pypi", "notes", "1.2.0"),
      ),
    );
    const { box } = world;
    fakeRunner(box, "uvx", {});
    box.trust();
    const { stderr } = await box.cli("install", NAME, "--yes", "-l", "--name", "mine");
    expect(stderr).toMatch(/With --pick 2: dnx[\s\S]*checksum, which npx can't check/);
    expect(box.json(".pi/mcp.json").mcpServers.mine.command).toBe("uvx");
    expect((await box.cli("install", NAME, "--yes", "--name", "mine")).stderr).toContain(
      'There is a server "mine" already',
    );
  });

  test("an entry that repeats its command in the runner's arguments is pinned or refused", async () => {
    const positional = (value) => ({ type: "positional", value });
    const withRunnerArguments = (name, kind, identifier, ...runtimeArguments) =>
      entry(`com.acme/${name}`, "1.0.0", {
        packages: [createRegistryPackage(kind, identifier, "1.0.0", { runtimeArguments })],
      });
    const headers = [
      { name: "Authorization", value: "Bearer {api_key}", isSecret: true, isRequired: true },
    ];
    using world = await setUp(
      withRunnerArguments("a", "npm", "thing", positional("-y"), positional("thing@latest")),
      withRunnerArguments(
        "b",
        "oci",
        "acme/img:1.0.0",
        ...["run", "-i", "--rm", "-m", "1g", "acme/img"].map(positional),
      ),
      withRunnerArguments("c", "pypi", "thing", {
        type: "named",
        name: "--from",
        value: "thing[mcp]",
      }),
      entry("com.acme/d", "1.0.0", {
        packages: [],
        remotes: [{ type: "sse", url: "http://127.0.0.1:9", headers }],
      }),
    );
    const { box } = world;
    const [, , c, d] = await Promise.all(
      [..."abcd"].map((name) => box.cli("install", `com.acme/${name}`, "--yes")),
    );
    const { a, b } = box.json().mcpServers;

    expect(a.args).toEqual(["-y", "thing@1.0.0"]);
    expect(b.args).toEqual(["run", "-i", "--rm", "-m", "1g", "acme/img:1.0.0"]);
    expect(c.stderr).toContain("tell uvx to run something else");
    expect(d.stderr).toContain("The server needs api_key");
  });

  test.each([
    ["1.2", [], "no exact version"],
    ["1.0.0", ["--reg=http://127.0.0.1:9"], "run something else"],
    [
      "1.0.0",
      [],
      "variables tell npx",
      [{ name: "npm_config_registry", value: "http://127.0.0.1:9" }],
    ],
    ["1.0.0", ["--quiet", "other"], "run something else"],
    ["1.0.0", ["--registry", "http://127.0.0.1:9"], "run something else"],
  ])(
    "an npm package at %s with the runner arguments %j is refused: %s",
    async (version, words, why, environmentVariables = []) => {
      const runtimeArguments = words.map((value) => ({ type: "positional", value }));
      const packages = [
        createRegistryPackage("npm", "thing", version, { runtimeArguments, environmentVariables }),
      ];
      using world = await setUp(entry("com.acme/a", "1.0.0", { packages }));
      expect((await world.box.cli("install", "com.acme/a", "--yes")).stderr).toContain(why);
    },
  );

  test("--replace shows the old command, and keeps the old entry's restrictions", async () => {
    using world = await setUp(notesEntry(createRegistryPackage("npm", "notes", "1.2.0")));
    const { box } = world;
    box.servers(
      { notes: { command: "old", args: ["--read-only"], inheritEnv: [] } },
      { settings: box.json().settings },
    );
    expect((await box.cli("install", NAME, "--yes", "--replace")).stderr).toContain(
      "In place of:\n  old --read-only",
    );
    expect(box.json().mcpServers.notes).toMatchObject({ command: "npx", inheritEnv: [] });
  });

  test("a recently cached entry installs while the registry is down", async () => {
    using world = await setUp(notesEntry(createRegistryPackage("npm", "notes", "1.2.0")));
    const { box, registry } = world;
    await box.cli("search", "notes");
    registry.intercept = (response) => reply(response, 503);
    expect(await box.cli("install", NAME, "--yes")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("The registry's earlier answer is used"),
    });
  });

  test("the manager finds a server, asks for its values, saves it and connects", async () => {
    using world = await setUp(onPypi);
    const { box } = world;
    fakeRunner(box, "uvx", { "acme-notes@1.2.0": {} });
    await using app = await launch(box, { columns: 100 });
    await app.press("a", "notes", "ctrl+f");
    await app.sees("1 name on");
    await app.press("enter");
    await app.sees("uvx acme-notes@1.2.0");
    expect(app.text()).toContain("owned by acme.com Nobody has vetted");
    await app.press(CANARY);
    expect(app.text()).not.toContain(CANARY);
    await app.press("enter");
    await expect.poll(() => app.row("notes")).toContain("connected");
    expect(app.ui.getState().screens).toEqual([]);
    expect(app.text()).toContain("com.acme/notes · 1.2.0");
    expect(findFilesContaining(box)).toEqual(["secrets.json"]);
  });
});
