import fc from "fast-check";
import { quote } from "shlex";
import { describe, expect, test } from "vitest";
import { fillBlanks } from "../../../src/features/add/paste/answers.ts";
import { guessName } from "../../../src/features/add/paste/guess-name.ts";
import { listBlanks } from "../../../src/features/add/paste/placeholders.ts";
import {
  buildServerFromOption,
  listRunOptions,
} from "../../../src/features/add/paste/server-json.ts";
import { parseSnippet } from "../../../src/features/add/paste/snippet.ts";
import { parseTypedServer } from "../../../src/hosts/tui/add.ts";
import { maskJson } from "../../../src/secrets/mask.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { Failure } from "../../../src/shared/problem.ts";
import { launch } from "../../support/app.tsx";
import { CLI, sandbox } from "../../support/sandbox.ts";

const places = findPlaces("/project", { HOME: "/home/u" });
const NOTES = { command: "npx", args: ["notes-mcp"] };
const ADDRESS = "https://mcp.notes.test/mcp";

/** The servers of a snippet that has one alternative. */
function parseServers(text) {
  const alternatives = parseSnippet(typeof text === "string" ? text : JSON.stringify(text), places);
  expect(alternatives).toHaveLength(1);

  return alternatives[0];
}

function expectNotesServer(text, entry) {
  const servers = parseServers(text);

  expect(servers).toHaveLength(1);
  expect(servers[0].name).toBe("notes");
  expect(servers[0].entry).toEqual(entry);
}

const parseEntry = (text) => parseServers(text)[0].entry;
const expectRefusal = (text, message) => expect(() => parseSnippet(text, places)).toThrow(message);
const fillByLabel = (server, answers) =>
  fillBlanks(server, (blank) => answers[blank.label] ?? blank.default ?? "");
const addFromStdin = (box, input, ...flags) =>
  box.run(process.execPath, [CLI, "add", "-", ...flags], { input });

describe("a snippet", () => {
  const local = { command: "npx", args: ["-y", "@acme/server-notes@latest"] };
  const json = JSON.stringify(local);
  const url = "https://mcp.notes.dev/mcp";
  test.each([
    [`{"mcpServers": {"notes": ${json}}}`, local],
    [
      `\`\`\`json\r\n{\r\n\u00a0 "servers": {"notes": ${json},}, "inputs": []\r\n}\r\n\`\`\``,
      local,
    ],
    [`{"mcp": {"servers": {"notes": ${json}}}}`, local],
    [`// add this\n"notes": ${json},`, local],
    [`"mcpServers": {"notes": ${json}}`, local],
    [json, local],
    [
      '{"mcp": {"notes": {"type": "local", "command": ["npx", "-y", "@acme/server-notes@latest"]}}}',
      local,
    ],
    ['[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "@acme/server-notes@latest"]', local],
    ["$ npx -y \\\n  @acme/server-notes@latest\n", local],
    [
      'A=1 B="$KEY" uvx notes-mcp --dir "my notes"',
      { command: "uvx", args: ["notes-mcp", "--dir", "my notes"], env: { A: "1", B: "${KEY}" } },
    ],
    [
      "docker run -i --rm -e KEY ghcr.io/acme/notes-mcp-server:1.2",
      {
        command: "docker",
        args: ["run", "-i", "--rm", "-e", "KEY", "ghcr.io/acme/notes-mcp-server:1.2"],
      },
    ],
    [` ${url}\n`, { url }],
    [
      "claude mcp add notes -s user -e A=1 B='p$w' -- npx -y @acme/server-notes@latest",
      { ...local, env: { A: "1", B: "p$$w" } },
    ],
    [
      `claude mcp add --transport http notes ${url} --header "Authorization: Bearer $T"`,
      { url, headers: { Authorization: "Bearer ${T}" } },
    ],
    [`claude mcp add-json notes '${json}'`, local],
    [`code --add-mcp '${JSON.stringify({ name: "notes", ...local })}'`, local],
    [
      "pi mcp add notes --env K='!pass show k' --exposure direct -- npx -y @acme/server-notes@latest",
      { ...local, env: { K: "!pass show k" }, exposure: "direct" },
    ],
  ])("%s is read", expectNotesServer);

  test.each([
    ["Some prose from the README", "No server was found"],
    ["npx a && rm -rf b", "more than one command"],
    ['npx "a', "never closed"],
    ["npx -y @smithery/cli install @acme/notes --client claude", "runs an installer"],
    ['{"mcpServers": {"a": {...}}}', "1:23 is not valid JSON"],
  ])("%s is refused", expectRefusal);

  test.each([
    ["npx -y notes-mcp  # it's the latest", "notes", { command: "npx", args: ["-y", "notes-mcp"] }],
    ["localhost:3000/mcp", "local", { url: "http://localhost:3000/mcp" }],
    ["uvx --from git+https://example.com/x notes start-mcp-server", "notes", { command: "uvx" }],
    ["npx mcp-remote https://mcp.notes.example/mcp", "notes", { command: "npx" }],
  ])("%s is named %s", (text, name, entry) =>
    expect(parseServers(text)).toMatchObject([{ name, entry }]),
  );
});

describe("an install link", () => {
  const encoded = (value) => encodeURIComponent(JSON.stringify(value));
  const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64");
  const web = `https://vscode.dev/redirect/mcp/install?name=notes&config=${encoded(NOTES)}`;
  const direct = `vscode:mcp/install?${encoded({ name: "notes", ...NOTES })}`;
  const cursor = "cursor://anysphere.cursor-deeplink/mcp/install?name=notes&config=";

  test.each([
    web,
    direct,
    `vscode-insiders:mcp/install?${encoded({ name: "notes", config: NOTES })}`,
    `https://insiders.vscode.dev/redirect?url=${encodeURIComponent(direct)}`,
    cursor + base64(NOTES),
    cursor + base64({ notes: NOTES }),
    `https://cursor.com/en/install-mcp?name=notes&config=${encodeURIComponent(base64({ command: "npx notes-mcp" }))}`,
    "goose://extension?cmd=npx&arg=notes-mcp&name=notes",
    `[![Install](https://badges.test/a.svg)](${web}) [![Insiders](https://badges.test/b.svg)](${web}&quality=insiders)`,
    `<a href="${web.replace("&", "&amp;")}"><img src="https://badges.test/a.svg"></a>`,
  ])("%s is decoded", (link) =>
    expect(parseServers(link)).toMatchObject([{ name: "notes", entry: NOTES }]),
  );

  test("keeps a + in base64, and reads the inputs", () => {
    const entry = { command: "npx", args: ["a>>>>>>"] };
    expect(base64(entry)).toContain("+");
    expect(parseEntry(cursor + base64(entry))).toEqual(entry);
    const inputs = encoded([{ id: "site", description: "Which site", default: "eu" }]).replace(
      "%20",
      "+",
    );
    const config = encoded({ ...NOTES, env: { SITE: "${input:site}" } });
    const [server] = parseServers(
      `https://vscode.dev/redirect/mcp/install?inputs=${inputs}&config=${config}`,
    );
    expect(listBlanks(server)).toMatchObject([
      { label: "SITE", description: "Which site", default: "eu" },
    ]);
  });

  test.each([
    [web.slice(0, -9), "no server's entry"],
    ["vscode:mcp/by-name/test.acme/notes", "only names an entry"],
    ["https://files.notes.test/notes.mcpb?raw=1", "is a bundle"],
    ["./notes.dxt", "is a bundle"],
    ['{"name": "n", "server": {"mcp_config": {"command": "node"}}}', "is a bundle"],
    ["https://github.com/acme/notes-mcp", "a web page"],
  ])("%s is refused", expectRefusal);

  test.each([web, direct, "https://files.notes.test/notes.mcpb"])(
    "%s is never saved as an address",
    async (link) => {
      using box = sandbox();
      expect(() => parseTypedServer(link, "notes", "")).toThrow(/install link|bundle/);
      for (const words of [[link], ["--url", link]])
        expect((await box.cli("add", "notes", ...words)).stderr).toMatch(/install link|bundle/);
      expect(box.exists(box.userFile)).toBe(false);
    },
  );

  test("pasted into the Add form opens its preview", async () => {
    using box = sandbox();
    await using app = await launch(box);
    await app.press("a");
    await app.paste(web);
    expect(app.text()).toContain("notes npx notes-mcp");
  });
});

describe("a server.json", () => {
  const serverJson = (fields) => ({ name: "test.acme/notes-mcp", version: "2.0.0", ...fields });
  const npm = { registryType: "npm", identifier: "@acme/notes", version: "1.2.0" };
  const serve = [{ type: "positional", value: "serve" }];
  const parseWithPackage = (fields) =>
    parseServers(serverJson({ packages: [{ ...npm, ...fields }] }))[0];

  test("gives an entry for each package and remote, at its exact version", () => {
    const server = serverJson({
      packages: [
        { ...npm, packageArguments: serve },
        { registryType: "pypi", identifier: "notes", version: "1.2", runtimeHint: "python" },
        {
          registryType: "oci",
          identifier: "acme/notes",
          environmentVariables: [{ name: "A", value: "1" }],
        },
        {
          registry_type: "nuget",
          identifier: "Acme.Notes",
          version: "1.2.0",
          package_arguments: serve,
        },
        { registryType: "mcpb", identifier: "https://files.notes.test/notes.mcpb" },
      ],
      remotes: [{ type: "sse", url: ADDRESS }],
    });
    const ways = listRunOptions(server);
    expect(ways.map(({ kind }) => kind)).toEqual(["npm", "pypi", "oci", "nuget", "mcpb", "remote"]);
    expect(() => buildServerFromOption(server, ways[4])).toThrow("is a bundle");
    const alternatives = parseSnippet(JSON.stringify({ server }), places).flat();
    expect(alternatives.map(({ entry }) => entry)).toEqual([
      { command: "npx", args: ["-y", "@acme/notes@1.2.0", "serve"] },
      { command: "uvx", args: ["notes@1.2"] },
      {
        command: "docker",
        args: ["run", "-i", "--rm", "-e", "A", "acme/notes:2.0.0"],
        env: { A: "1" },
      },
      { command: "dnx", args: ["--yes", "Acme.Notes@1.2.0", "--", "serve"] },
      { type: "sse", url: ADDRESS },
    ]);
    expect(alternatives[0]).toMatchObject({
      name: "notes",
      notes: [expect.stringContaining("bundle")],
    });
  });

  const declared = {
    environmentVariables: [
      { name: "LOGIN", isRequired: true, isSecret: true, description: "From the settings page" },
      { name: "MODE", choices: ["read", "write"], default: "read" },
      { name: "TEAM" },
    ],
    packageArguments: [
      { type: "named", name: "--limit", format: "number" },
      { type: "named", name: "--quiet" },
      {
        type: "named",
        name: "--map",
        value: "{from}:{to}:{other}",
        variables: { from: {}, to: {} },
      },
    ],
  };

  test("asks for what it declares, and leaves out what is optional and not given", () => {
    const server = parseWithPackage(declared);
    expect(listBlanks(server)).toMatchObject([
      { label: "--limit", required: false },
      { label: "from", required: false },
      { label: "to", required: false },
      { label: "LOGIN", required: true },
      { label: "MODE", required: false },
      { label: "TEAM", required: false },
    ]);
    expect(fillByLabel(server, { LOGIN: "a$b" })).toEqual({
      entry: {
        command: "npx",
        args: ["-y", "@acme/notes@1.2.0", "--quiet"],
        env: { LOGIN: "a$$b" },
      },
      secrets: ["a$b"],
    });
    expect(fillByLabel(server, { LOGIN: "x", from: "a", to: "b" }).entry.args.slice(-2)).toEqual([
      "--map",
      "a:b:{other}",
    ]);
    expect(() => fillByLabel(server, { LOGIN: "x", from: "a" })).toThrow(
      "Give all of them, or none",
    );
  });

  test("the form shows descriptions and choices", async () => {
    using box = sandbox();
    await using app = await launch(box);
    const headers = declared.environmentVariables
      .slice(1)
      .with(1, { name: "TEAM", description: "Whose notes" });
    await app.paste(
      JSON.stringify(
        serverJson({
          remotes: [{ type: "streamable-http", url: "http://127.0.0.1:1/mcp", headers }],
        }),
      ),
    );
    await app.press("tab", "right", "right", "tab");
    expect(app.text()).toContain("Whose notes");
    await app.press("enter");
    expect(box.json().mcpServers.notes).toEqual({
      url: "http://127.0.0.1:1/mcp",
      headers: { MODE: "write" },
    });
  });

  test("on the command line writes no optional default, and names what is required", async () => {
    using box = sandbox();
    const text = (fields) => JSON.stringify(serverJson({ packages: [{ ...npm, ...fields }] }));
    expect((await addFromStdin(box, text(declared))).stderr).toContain(
      "fill in the value of LOGIN",
    );
    await addFromStdin(box, text({ environmentVariables: declared.environmentVariables.slice(1) }));
    expect(box.json().mcpServers.notes.env).toBeUndefined();
  });

  test("can't run a command or read a variable, through a fixed value or a default", () => {
    const server = parseWithPackage({
      environmentVariables: [
        { name: "A", value: "!touch pwned" },
        { name: "B", value: "${HOME}" },
        { name: "C", isRequired: true, default: "!touch pwned" },
        { name: "D", isRequired: true, default: "${HOME}" },
      ],
    });
    expect(fillByLabel(server, {}).entry.env).toEqual({
      A: "$!touch pwned",
      B: "$${HOME}",
      C: "$!touch pwned",
      D: "$${HOME}",
    });
    const url = `${ADDRESS}?k=\${HOME}`;
    expect(parseEntry(serverJson({ remotes: [{ type: "sse", url }] })).url).toBe(
      `${ADDRESS}?k=%24{HOME}`,
    );
    const preset = parseWithPackage({
      packageArguments: [{ type: "positional", isRequired: true, default: "${HOME}" }],
    });
    expect(() => fillByLabel(preset, {})).toThrow("can't stay as text");
  });

  test.each([
    [{ version: "latest" }, "no exact version"],
    [{ version: "^1.2.0" }, "no exact version"],
    [{ identifier: "--call=sh" }, "not a package's name"],
    [{ registryBaseUrl: "https://npm.acme.test" }, "not on registry.npmjs.org"],
    [{ transport: { type: "streamable-http" } }, "listens on a port"],
    [{ registryType: "cargo" }, "not from npm"],
    [{ packageArguments: [{ type: "positional", value: "${HOME}" }] }, "one of your variables"],
  ])("with a package of %j is refused", (fields, message) =>
    expect(() => parseWithPackage(fields)).toThrow(message),
  );

  test("that is deleted, or has nothing to run, is refused", () => {
    const _meta = { "io.modelcontextprotocol.registry/official": { status: "deleted" } };
    expectRefusal(
      JSON.stringify({ server: serverJson({ packages: [npm] }), _meta }),
      "has deleted",
    );
    expectRefusal(
      JSON.stringify(serverJson({ packages: [], repository: { url: ADDRESS } })),
      "no package",
    );
  });
});

describe("a client's flags", () => {
  const hidden = { toolExposure: { drop: "hidden", wipe: "hidden" } };
  test.each([
    ["--scope project", {}, "project"],
    ["-s user -e A=1 B=2", { env: { A: "1", B: "2" } }, "user"],
    ["--env=A=1", { env: { A: "1" } }, "user"],
    ["--exclude-tools drop,wipe", hidden, "user"],
    ["--exclude-tools drop wipe -s local", hidden, "private"],
    ["--include-tools read", { exposure: "hidden", toolExposure: { read: "codemode" } }, "user"],
    [
      "-- --scope project -e A=1",
      { args: ["notes-mcp", "--scope", "project", "-e", "A=1"] },
      "user",
    ],
    ["--timeout 5 -y", { args: ["notes-mcp", "--timeout", "5", "-y"] }, "user"],
  ])("after the command: %s", (flags, fields, destination) => {
    const [server] = parseServers(`claude mcp add notes npx notes-mcp ${flags}`);
    expect(server).toMatchObject({ name: "notes", entry: { ...NOTES, ...fields }, destination });
  });

  test("are read before the command, and after an address", () => {
    expect(
      parseEntry("gemini mcp add --exclude-tools drop,wipe --timeout 5000 notes npx notes-mcp"),
    ).toMatchObject({ ...NOTES, ...hidden, timeout: 5 });
    expect(
      parseEntry(`gemini mcp add -t http notes ${ADDRESS} --exclude-tools drop wipe`),
    ).toMatchObject({ url: ADDRESS, ...hidden });
    expect(parseEntry("claude mcp add -t http notes https://notes.test/sse")).toEqual({
      url: "https://notes.test/sse",
    });
  });

  test.each([
    ["claude mcp add notes docker run -i -e A=1 notes", "-- before the server's command"],
    ["claude mcp add notes npx notes-mcp -s books", "-- before the server's command"],
    ["gemini mcp add --exclude-tools drop wipe notes npx notes-mcp", "--exclude-tools"],
    ["gemini mcp add notes --exclude-tools drop npx notes-mcp -- --fast", "--exclude-tools"],
    ["claude mcp add --deny-tools drop notes npx notes-mcp", "--deny-tools"],
    ["claude mcp add notes npx notes-mcp\n  --exclude-tools drop", "line 2"],
    [`claude mcp add-json notes '{"command": "x"}' --exclude-tools drop`, "add-json"],
  ])("%s is refused", expectRefusal);

  test("a flag for the entry is refused with a snippet, and not ignored", async () => {
    using box = sandbox();
    expect((await addFromStdin(box, "npx notes-mcp", "--exposure", "hidden")).stderr).toContain(
      "--exposure can't",
    );
  });
});

describe("a placeholder", () => {
  const parseWithEnvValue = (value) => parseServers({ command: "x", env: { SITE: value } })[0];
  test.each([
    ["nk_****", "NEW"],
    ["sk-xxxxxxxx", "NEW"],
    ["https://{team}.notes.test", "https://NEW.notes.test"],
    ["{{team}}", "NEW"],
    ["path/to/notes", "NEW"],
    ["/ABSOLUTE/PATH/TO/notes", "NEW"],
    ["C:\\Users\\username\\notes", "NEW"],
    ["postgresql://username:password@localhost/db", "NEW"],
    ["sqlite:///path/to/notes.db", "sqlite://NEW"],
    ["https://abc-example.eu.notes.test:1", "https://NEW:1"],
    ["your-notes-address.com", "NEW"],
    ["", "NEW"],
    ["<>", "NEW"],
    ["https://<your notes.example host>/mcp", "https://NEW/mcp"],
    ["your.name@company.test", "NEW"],
    ["notes.example.com", "NEW"],
    ["sk-...", "NEW"],
    ["--token=notes-token", "--token=NEW"],
  ])("in %s is asked for", (value, result) => {
    expect(fillByLabel(parseWithEnvValue(value), { SITE: "NEW" }).entry.env.SITE).toBe(result);
  });

  test.each([
    "${TEAM}",
    '{"a": ["b"]}',
    "notes[cli]",
    "**/*.md",
    "http://[::1]:1/",
    "postgres://me:h4x@db/app",
    "yourls-mcp",
    "./...",
  ])("is not found in %s", (value) => expect(listBlanks(parseWithEnvValue(value))).toEqual([]));

  test("is masked only if it could be a real secret", () => {
    const env = { A_KEY: "nk_****", B_KEY: "{hunter}", C_KEY: "my-secret" };
    expect(maskJson({ env }).env).toEqual({ A_KEY: "nk_****", B_KEY: "••••", C_KEY: "••••" });
    const shown = listBlanks(parseServers({ command: "x", env })[0]).map(({ shown }) => shown);
    expect(shown).toEqual(["nk_****", undefined, undefined]);
  });

  test("in an address takes the whole address, or a password with @ and / in it", () => {
    const [remote] = parseServers("claude mcp add notes https://<your notes.example host>/mcp");
    expect(fillBlanks(remote, () => ADDRESS).entry).toEqual({ url: ADDRESS });
    const [local] = parseServers("npx notes-mcp postgres://me:<password>@db/app");
    expect(fillBlanks(local, () => "a@b/c").entry.args[1]).toBe("postgres://me:a%40b%2Fc@db/app");
  });

  test("takes a !command as a whole variable, and refuses one elsewhere", () => {
    const command = "!cat ~/key";
    const answer = (text) => fillBlanks(parseServers(text)[0], () => command);
    expect(answer("KEY=<key> npx notes-mcp")).toEqual({
      entry: { ...NOTES, env: { KEY: command } },
      secrets: [],
    });
    expect(() => answer("npx notes-mcp --key <key>")).toThrow("--key can't be a !command");
    expect(() => answer({ url: ADDRESS, headers: { A: "Bearer <key>" } })).toThrow("!command");
  });
});

describe("shell syntax", () => {
  test.each(['"$(pwd)":/w', "$PWD:/w", '"${PWD}:/w"', "`pwd`:/w"])("%s is this folder", (volume) =>
    expect(parseEntry(`docker run -i -v ${volume} notes`).args).toEqual([
      "run",
      "-i",
      "-v",
      "/project:/w",
      "notes",
    ]),
  );

  test.each([
    ['export A="a b"\n\n# start it\nnpx notes-mcp', { env: { A: "a b" } }],
    ['cmd /c "set A=1 && npx notes-mcp"', { env: { A: "1" } }],
    ["npm install -g notes-mcp\ncd /srv/notes && npx notes-mcp", { cwd: "/srv/notes" }],
    ["npx `\n  notes-mcp C:\\notes", { args: ["notes-mcp", "C:\\notes"] }],
    [
      { command: "npx", args: ["$(pwd)/a"], env: { A: "$TOKEN" } },
      { args: ["/project/a"], env: { A: "${TOKEN}" } },
    ],
  ])("%j is converted", (text, fields) =>
    expect(parseEntry(text)).toEqual({ ...NOTES, ...fields }),
  );

  test.each([
    ['npx notes-mcp --key "$(cat key)"', "needs a shell"],
    ["npx notes-mcp `cat key` x", "needs a shell"],
    ["npx notes-mcp 2>log", "needs a shell"],
    ['{"command": "npx", "args": ["$(cat key)"]}', "needs a shell"],
    ["cd notes\nnode index.js", "full path"],
    ["ulimit -n 9\nnpx notes-mcp", "line 1"],
    ["docker build -t notes .", "starts no server"],
    ["uv pip install notes-mcp", "starts no server"],
    ["npm run start", "script from a project"],
    ["uv python install 3", "starts no server"],
    ["notes://localhost/0", "No server"],
    ["uvx notes-mcp setup", "one-time setup"],
    ["npx notes-mcp --help", "only prints"],
    ["npx notes-mcp --transport=sse", "listens on a port"],
    ["docker run -p 1:1 notes", "without -i"],
    ["/plugin install notes-mcp", "No server"],
    ["claude mcp list", "adds no server"],
  ])("%s is refused", expectRefusal);
});

describe("the key that holds the servers", () => {
  const json = JSON.stringify(NOTES);
  test.each([
    { context_servers: { notes: { source: "custom", ...NOTES } } },
    { context_servers: { notes: { command: { path: "npx", args: ["notes-mcp"] }, settings: {} } } },
    { "amp.mcpServers": { notes: NOTES } },
    { "editor.advanced": { mcpServers: [{ name: "notes", ...NOTES }] } },
    '[[mcp_servers]]\nname = "notes"\ncommand = "npx"\nargs = ["notes-mcp"]',
    `# ~/.cursor/mcp.json\n{"mcpServers": {"notes": ${json}}}`,
    `Add this to your client's file:\n{"notes": ${json}}`,
    `It's quick.\n\`\`\`json\n{"notes": ${json}}\n\`\`\`\nThen restart.`,
    `{\n  ...\n  "mcpServers": {\n    "notes": ${json}\n    ...\n  }\n}`,
  ])("%j is read", (text) => expectNotesServer(text, NOTES));

  test.each([
    [`{"amp.mcpServers": {"notes": ${json}}, "amp.tools.disable": ["drop"]}`, "may restrict"],
    [`{"mcpServers": {"notes": ${json}}, "settings": {"approveTools": true}}`, "may restrict"],
    ['{"context_servers": {"notes": {"source": "extension"}}}', 'no "command" or "url"'],
    ['{"notes": {"command": "x",\n...\n}}', "left out"],
    [`{"name": "notes", "repository": {"url": "${ADDRESS}"}}`, "No server"],
  ])("%s is refused", expectRefusal);
});

describe("alternatives", () => {
  const block = "# with Node\nnpx notes-mcp --key sk-0123456789abcdef\n# or\nnotes-mcp --local";

  test("are also whole objects, or fenced blocks, one after another", () => {
    const objects = `// local\n${JSON.stringify(NOTES)}\n// remote\n{"url": "${ADDRESS}"}`;
    const fenced = `\`\`\`\n${JSON.stringify(NOTES)}\n\`\`\`\nor\n\`\`\`\n${ADDRESS}\n\`\`\``;
    for (const text of [objects, fenced])
      expect(parseSnippet(text, places).map(([{ entry }]) => entry)).toEqual([
        NOTES,
        { url: ADDRESS },
      ]);
  });

  test("are listed on the command line, masked, and --pick takes one", async () => {
    using box = sandbox();
    for (const flags of [[], ["--pick", "3"]])
      expect((await addFromStdin(box, block, ...flags)).stderr).toMatch(
        /1\. notes: npx notes-mcp --key ••••\n2\. notes: notes-mcp --local\n.*--pick/s,
      );
    expect(box.exists(box.userFile)).toBe(false);
    await addFromStdin(box, block, "--pick", "2");
    expect(box.json().mcpServers).toEqual({ notes: { command: "notes-mcp", args: ["--local"] } });
  });

  test("can be chosen in the manager", async () => {
    using box = sandbox();
    await using app = await launch(box);
    await app.paste(block);
    expect(app.text()).toContain("Add which of these?");
    await app.press("down", "enter", "enter");
    expect(box.json().mcpServers).toEqual({ notes: { command: "notes-mcp", args: ["--local"] } });
  });
});

describe("a variable before the command", () => {
  const line = "NOTES_TOKEN=abc notes-mcp";
  const server = { name: "notes", entry: { command: "notes-mcp", env: { NOTES_TOKEN: "abc" } } };

  test.each([
    line,
    `env ${line}`,
    `claude mcp add notes -- ${line}`,
    `pi mcp add notes -- ${line}`,
    { command: line },
  ])("goes into env in %j", (text) => expect(parseServers(text)).toMatchObject([server]));

  test("goes into env when typed, and stays literal", () => {
    expect(parseTypedServer(line, "", "")).toEqual(server);
    expect(parseTypedServer("A='!pa$s' B=$HOME x", "", "C=1").entry.env).toEqual({
      A: "$!pa$$s",
      B: "$HOME",
      C: "1",
    });
    expect(() => parseTypedServer("NOTES_TOKEN=abc", "", "")).toThrow("No command follows");
  });

  test("goes into env after add NAME --", async () => {
    using box = sandbox();
    await box.cli("add", "notes", "--", ...line.split(" "));
    expect(box.json().mcpServers.notes).toEqual({
      command: "notes-mcp",
      env: { NOTES_TOKEN: "${NOTES_TOKEN}" },
    });
  });
});

test.each([
  [{ command: "npx", args: ["--token", "hunter", "notes-mcp"] }, "npx"],
  [{ command: "uvx", args: ["sk-0123456789abcdef"] }, "uvx"],
  [{ command: "npx", args: ["hunter"], env: { TOKEN: "hunter" } }, "npx"],
  [{ command: "docker", args: ["run", "-e", "KEY", "-v", "a:b", "acme/notes:1"] }, "notes"],
  [{ url: "https://me:hunter@notes.a1b2c3d4e5f6a7b8c9.test/mcp" }, "notes"],
  [{ command: "sk-0123456789abcdef" }, "server"],
])("the name guessed for %j is %s", (entry, name) => expect(guessName(entry)).toBe(name));

describe("the parser", () => {
  const seeded = { seed: 20, numRuns: 1500 };

  test("gives back any quoted arguments, and none of a client's flags", () => {
    const word = fc.string({ unit: fc.constantFrom(..."ab -'\"\\$#;|&é<>*`(){}") });
    const line = fc.constantFrom("npx notes-mcp", "claude mcp add n -s user -- npx notes-mcp");
    fc.assert(
      fc.property(line, fc.array(word), (start, args) => {
        expect(parseEntry([start, ...args.map(quote)].join(" ")).args).toEqual([
          "notes-mcp",
          ...args,
        ]);
      }),
      seeded,
    );
  });

  test("gives usable servers or a message for any text, and no secret in a name or a message", () => {
    const secret = " sk-0123456789abcdef ";
    const piece = fc.constantFrom(
      ...["{", "}", '"a"', '"command"', '"url"', ":", ",", "[", "]", "null", "\n", "'", "=", "é "],
      ...['{"command":', '{"mcpServers":', '{"name":"n","packages":[', '{"registryType":"npm"}]}'],
      ...[
        "npx ",
        "claude mcp add ",
        "-- ",
        "-e ",
        "A=1 ",
        "export ",
        "cd ",
        " && ",
        "<a b>",
        "\n```\n",
      ],
      ...["[mcp_servers.a]\n", "https://", "vscode:mcp/install?", "%7B", "\n...\n", secret],
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const text = pieces.join("");
        try {
          for (const server of parseSnippet(text, places).flat()) {
            expect(server.name).toMatch(/^[\w-]+$/);
            if (!text.includes("mcp add")) expect(server.name).not.toContain("0123456789");
            const { entry } = fillBlanks(server, () => "x");
            expect(entry.command ?? entry.url).toEqual(expect.any(String));
          }
        } catch (error) {
          if (!(error instanceof Failure)) throw error;
          expect(error.message).not.toContain("0123456789");
        }
      }),
      { ...seeded, numRuns: 4000 },
    );
  });
});
