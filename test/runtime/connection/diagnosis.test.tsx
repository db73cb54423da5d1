import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { httpFixture, reply } from "../../support/http-server.ts";
import { createTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { broken, fixture, freePort } from "../../support/servers.ts";

test("doctor names the cause and the next step of each kind of failure", async () => {
  using box = sandbox();
  const pages = {
    "/locked": [401, { error: "bad key" }],
    "/page": [200, "<html>", { "content-type": "text/html" }],
  };
  using http = await httpFixture(
    {},
    ({ url }, response) => pages[url.pathname] && reply(response, ...pages[url.pathname]),
  );
  const cases = {
    missing: [{ command: "no-such-program" }, /no-such-program isn't on PATH\n.*Install it/],
    line: [
      { command: "node server.js --flag" },
      /whole command line.*\n.*\n.*F in the manager will split it/,
    ],
    script: [{ command: box.write("plain.sh", "") }, /is not executable/],
    unset: [fixture({}, { env: { A: "${NOT_SET}" } }), /NOT_SET, used in "env.A", is not set/],
    command: [fixture({}, { env: { A: "!exit 4" } }), /command in "env.A" exited with code 4/],
    folder: [fixture({}, { cwd: "nowhere" }), /The folder nowhere doesn't exist/],
    placeholder: [
      fixture({ exit: 1 }, { env: { API_KEY: "YOUR_KEY" } }),
      /still holds the placeholder YOUR_KEY/,
    ],
    crash: [
      broken(),
      /code 1 while starting\n {2}Error: DATABASE_URL is not set\n.*Add DATABASE_URL to "env"/,
    ],
    refused: [
      { url: `http://127.0.0.1:${await freePort()}/mcp` },
      /Nothing is listening at 127.0.0.1:\d+/,
    ],
    plain: [{ url: http.url.replace("http:", "https:") }, /doesn't speak TLS/],
    path: [{ url: `${http.origin}/wrong` }, /Nothing speaks MCP at that path \(HTTP 404\)/],
    page: [{ url: `${http.origin}/page` }, /not an MCP endpoint/],
    locked: [
      { url: `${http.origin}/locked`, headers: { Authorization: "Bearer wrong" } },
      /refused the credentials \(HTTP 401\)\n {2}bad key/,
    ],
    oauth: [{ url: `${http.origin}/locked` }, /Needs sign-in\n.*mcp-manager login oauth/],
    typo: [{ comand: "node" }, /no "command" or "url"\n.*Did you mean "command"\?/],
  };
  box.servers(Object.fromEntries(Object.entries(cases).map(([name, [entry]]) => [name, entry])));

  const { stdout, code } = await box.cli("doctor");
  const blocks = stdout.split("\n\n");
  for (const [name, [, expected]] of Object.entries(cases)) {
    const block = blocks.find((text) => text.startsWith(`✗ ${name}:`));
    expect(block).toMatch(expected);
    expect(block).toMatch(/From {2}.*mcp\.json:\d+/);
  }
  expect(code).toBe(1);
  expect(stdout).not.toMatch(/^\s+at /m);

  const { findings } = JSON.parse((await box.cli("doctor", "--json")).stdout);
  expect(findings.filter(({ level }) => level === "error").map(({ server }) => server)).toEqual(
    Object.keys(cases),
  );
});

const { command, args } = fixture();

test.each([
  [
    "a command line in command",
    { command: `node ${args[0]}` },
    { command: "node", args: [args[0]] },
  ],
  [
    "cmd /c",
    { command: "cmd", args: ["/c", "node", args[0]] },
    { command: "node", args: [args[0]] },
  ],
  ["a mistyped field", { comand: command, args }, { command, args }],
])("F fixes %s", async (_, entry, fixed) => {
  using box = sandbox({ s: entry });
  await using app = await launch(box);

  expect(app.text()).toMatch(/ F \w/);

  await app.press("F");
  expect(box.json().mcpServers.s).toEqual(fixed);

  await app.sees("● s connected");
});

test("e asks for the variable that a server reports as missing", async () => {
  using box = sandbox({ ledger: broken() });
  await using app = await launch(box);

  await app.press("e");
  expect(app.cursor()).toContain("DATABASE_URL");

  await app.press("sqlite:ledger.db", "enter");
  expect(box.json().mcpServers.ledger.env).toEqual({ DATABASE_URL: "${DATABASE_URL}" });

  await app.sees("● ledger connected");
});

test("an mcp-remote entry that waits for a browser says so, and F connects directly", async () => {
  using server = await httpFixture();
  using box = sandbox();
  const script =
    '#!/bin/sh\necho "Please authorize this client by visiting:" >&2; cat > /dev/null\n';
  const command = box.write("mcp-remote", script, { mode: 0o755 });
  box.servers({ s: { command, args: [server.url], timeout: 2, exposure: "hidden" } });
  await using app = await launch(box);

  expect(app.text()).toContain("waiting for its own sign-in");

  await app.press("F");
  await app.sees("● s connected");
  expect(box.json().mcpServers.s).toEqual({ url: server.url, timeout: 2, exposure: "hidden" });
});

test("mcp-remote's sign-in page is offered, and the start waits for it past the timeout", async () => {
  const page = "https://as.example/authorize?state=0123456789abcdef0123456789abcdef";
  const stderr = ["Please authorize this client by visiting:", page];
  const { command, args } = fixture({ stderr, waitFor: "opened" });
  using box = sandbox({ s: { command, args: [...args, "mcp-remote"], timeout: 3 } });
  const shown = [];
  const ask = async ({ copy }) => {
    shown.push(copy);

    // `clock` starts later and has the same timeout. When it fails, the timeout of `s` has passed
    // too.
    await manager.connect("clock").catch(() => {});
    return { value: "yes" };
  };
  box.servers({ ...box.json().mcpServers, clock: fixture({ waitFor: "never" }, { timeout: 3 }) });
  await using manager = createTestManager(box, { ask });

  await manager.connect("s");
  expect(shown).toEqual([page]);
  expect(box.opened()).toEqual([page]);
  expect(manager.getServerState("clock")).toBe("failed");

  box.servers({
    s: { command, args: [args[0], JSON.stringify({ stderr, waitFor: "never" }), "mcp-remote"] },
  });
  await using declining = createTestManager(box, { ask: async () => ({ value: "no" }) });

  await expect(declining.connect("s")).rejects.toThrow("waiting for its own sign-in");
});
