import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { call, scriptedModel } from "../../support/model.ts";
import { fetchRedirectLocation, login, protectedServer, signIn } from "../../support/oauth.ts";
import { ask, interactivePi, PI, rpcPi, runPi } from "../../support/pi.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { freePort, ROOT } from "../../support/servers.ts";

const AUTH_FILE = "~/.pi/agent/mcp-auth.json";

async function waitForOpenedUrl(box) {
  await expect.poll(box.opened).toHaveLength(1);

  return box.opened()[0];
}

describe("in the manager", () => {
  test("connecting opens no browser; s shows each step and the URL, and s again signs out", async () => {
    using server = await protectedServer();
    using box = sandbox({ "my-tracker": { url: server.url } });
    await using app = await launch(box);

    expect(app.row("my-tracker")).toMatch(/! my-tracker +sign in/);
    expect(box.opened()).toEqual([]);
    expect(server.auth.registrations).toEqual([]);

    await app.press("s");
    await app.sees(
      "✓ Find the authorization server ✓ Identify this client … Approve in the browser Get the tokens",
    );
    const url = await waitForOpenedUrl(box);
    expect(app.raw()).toContain(`\x1b]8;;${url}`);
    expect(app.screen().replaceAll("\n", "")).toContain(url);

    await app.press("ctrl+x");
    expect(app.terminal.copied).toEqual([url]);

    expect(await (await fetch(url)).text()).toContain("You can close this page");

    await app.sees("Signed in to my-tracker");
    expect(app.row("my-tracker")).toContain("connected");
    expect(Object.keys(box.json(AUTH_FILE))).toEqual([`mcp__my_tracker|${server.url}`]);
    expect(statSync(box.path(AUTH_FILE)).mode & 0o777).toBe(0o600);

    await app.press("s", "enter");
    expect(app.row("my-tracker")).toContain("sign in");
    expect(box.json(AUTH_FILE)).toEqual({});
  });

  test("a pasted redirect works, and one with another state doesn't", async () => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url } });
    await using app = await launch(box);

    await app.press("s");
    const redirect = await fetchRedirectLocation(await waitForOpenedUrl(box));
    await app.paste(redirect.replace(/state=\w+/, "state=forged"));
    await app.press("enter");
    expect(app.text()).toContain("belongs to another sign-in");

    await app.press("ctrl+u");
    await app.paste(redirect);
    await app.press("enter");
    await app.sees("Signed in to tracker");
  });

  test.each(["/.well-known/oauth-authorization-server", "/register", "/authorize", "/token"])(
    "Esc cancels while %s hangs",
    async (path) => {
      using server = await protectedServer({ before: ({ url }) => url.pathname === path });
      using box = sandbox({ tracker: { url: server.url } });
      await using app = await launch(box, {
        host: { openUrl: async (url) => void fetch(url).catch(() => {}) },
      });

      await app.press("s");
      await expect.poll(() => server.requests.map(({ url }) => url.pathname)).toContain(path);

      await app.press("escape");
      await app.sees("Sign-in was cancelled");
      expect(app.row("tracker")).toContain("sign in");
      expect(box.exists(AUTH_FILE)).toBe(false);
    },
  );
});

describe("a failure names the step and the setting", () => {
  const refuse = (path, ...answer) => ({
    before: ({ url }, response) => url.pathname === path && reply(response, ...answer),
  });
  test.each([
    [
      "a refused registration",
      refuse("/register", 403, "Unknown clients are not allowed"),
      /Identify this client.*HTTP 403.*Unknown clients are not allowed.*oauth\.clientId/,
    ],
    [
      "a web page from the token endpoint",
      refuse("/token", 502, "<html><h1>Bad gateway</h1></html>"),
      /Get the tokens": HTTP 502 from [^<]*$/,
    ],
    [
      "another issuer",
      { metadata: { issuer: "https://other.example.com" } },
      /Find the authorization server.*authServerMetadataUrl/,
    ],
    [
      "an endpoint that is not a web address",
      { metadata: { authorization_endpoint: "file:///etc/passwd" } },
      /Invalid authorization endpoint.*authServerMetadataUrl/,
    ],
  ])("%s", async (_, options, message) => {
    using server = await protectedServer(options);
    using box = sandbox({ tracker: { url: server.url } });
    await using manager = await startTestManager(box, {
      openUrl: async (url) => expect(url).toMatch(/^http:/),
    });

    await expect(signIn(manager, "tracker")).rejects.toThrow(message);
    expect(manager.getServerProblem("tracker")).toMatch(message);
  });
});

describe("shared with Pi", () => {
  const documents = { client_id_metadata_document_supported: true };
  const kinds = [
    ["a registered client", {}],
    ["Pi's document", { ...documents, authorization_response_iss_parameter_supported: true }],
    ["Pi's document for one server", documents],
  ];

  test.each(kinds)(
    "each side uses and refreshes the other's sign-in, with %s",
    async (_, metadata) => {
      using server = await protectedServer({ metadata });
      using box = sandbox({ "my-tracker": { url: server.url } });
      const ours = {
        login: () => login(box, CLI, ["login", "my-tracker"]),
        list: () => box.cli("list"),
      };
      const theirs = {
        login: () => login(box, PI, ["mcp", "login", "my-tracker"]),
        list: () => runPi(box, ["mcp", "list"]),
      };
      for (const [first, second] of [
        [ours, theirs],
        [theirs, ours],
      ]) {
        expect(await first.login()).toMatchObject({
          code: 0,
          output: expect.stringContaining("Signed in to"),
        });

        for (const side of [second, first]) {
          server.expire();
          expect((await side.list()).stdout).toContain("my-tracker: connected");
        }
        expect((await box.cli("logout", "my-tracker")).stdout).toBe("Signed out of my-tracker.\n");
      }
      expect(server.auth).toMatchObject({ refreshes: 4, rejectedRefreshes: 0 });
      expect(server.auth.registrations).toHaveLength(
        metadata.client_id_metadata_document_supported ? 0 : 2,
      );
    },
  );

  test.each([
    ["is rejected", () => {}],
    [
      "has expired",
      (box) =>
        box.write(
          AUTH_FILE,
          box.read(AUTH_FILE).replace(/"tokensExpireAt": \d+/, '"tokensExpireAt": 1'),
        ),
    ],
  ])("five processes refresh once when the token %s", async (_, prepareToken) => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url } });

    await login(box, CLI, ["login", "tracker"]);
    server.expire();
    prepareToken(box);
    const runs = await Promise.all([
      runPi(box, ["mcp", "list"]),
      ...[1, 2, 3, 4].map(() => box.cli("list")),
    ]);
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
    expect(server.auth).toMatchObject({ refreshes: 1, rejectedRefreshes: 0 });
  });

  test("a running Pi picks up a sign-in from another process", async () => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url, exposure: "direct" } });
    using model = await scriptedModel(box);
    await using pi = rpcPi(box);

    await expect.poll(() => pi.notices().join()).toContain("Run /mcp login tracker");

    await login(box, CLI, ["login", "tracker"]);
    await expect.poll(() => pi.turn().then(() => model.declared())).toContain("mcp__tracker__echo");
  });

  test("/mcp login draws the same flow in Pi", async () => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url } });
    using _ = await scriptedModel(box);
    await using pi = await interactivePi(box);

    await pi.submit("/mcp login");
    await pi.sees("… Approve in the browser");
    pi.paste(await fetchRedirectLocation(await waitForOpenedUrl(box)));
    pi.press("enter");
    await pi.sees("Signed in to tracker (");
    await pi.submit("/mcp logout");
    await pi.sees("Signed out of tracker");
  });

  test("an entry keyed by URL alone is taken over, and other entries are kept", async () => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url } });

    await login(box, CLI, ["login", "tracker"]);
    box.write(AUTH_FILE, {
      other: { unknown: 1 },
      [server.url]: Object.values(box.json(AUTH_FILE))[0],
    });
    expect((await box.cli("login", "tracker")).stdout).toContain("Already signed in");
    expect(Object.keys(box.json(AUTH_FILE))).toEqual(["other", `mcp__tracker|${server.url}`]);
  });
});

test.each([
  ["mcp-manager", (box) => box.cli("logout", "tracker")],
  ["pi mcp", (box) => runPi(box, ["mcp", "logout", "tracker"])],
])(
  "signing out with %s removes the account's tools from a running Pi and from a new one",
  async (_, logout) => {
    using server = await protectedServer();
    using box = sandbox({ tracker: { url: server.url, exposure: "direct" } });

    await login(box, CLI, ["login", "tracker"]);
    using model = await scriptedModel(box);
    await using pi = rpcPi(box);

    await pi.turn();
    await logout(box);
    await ask(box);
    await pi.turn();
    expect(model.declared(0)).toContain("mcp__tracker__echo");
    expect(model.declared(1)).not.toContain("mcp__tracker__echo");
    expect(model.declared(2)).not.toContain("mcp__tracker__echo");
  },
);

test("five calls in one process share one refresh, and no token reaches a log", async () => {
  using server = await protectedServer();
  using box = sandbox({ tracker: { url: server.url } });
  await using manager = await startTestManager(box);

  await signIn(manager, "tracker");
  server.expire();
  expect(
    await Promise.all([1, 2, 3, 4, 5].map((n) => manager.text("tracker", "echo", { n }))),
  ).toHaveLength(5);
  expect(server.auth.refreshes).toBe(1);
  expect(server.stats.calls.echo).toBe(5);

  const { access_token } = Object.values(box.json(AUTH_FILE))[0].tokens;
  await manager.call("tracker", "echo", { said: access_token });
  expect(manager.readLogLines("tracker", "protocol").join()).not.toContain("access-");
});

test("a revoked sign-in asks for a new one, but an outage deletes nothing", async () => {
  using server = await protectedServer();
  using box = sandbox({ tracker: { url: server.url } });
  await using manager = await startTestManager(box);

  await signIn(manager, "tracker");
  const stored = box.read(AUTH_FILE);
  server.revoke();
  server.auth.before = ({ url }, response) =>
    url.pathname === "/token" && reply(response, 503, "Down");
  await expect(manager.call("tracker", "echo")).rejects.toThrow(/Refresh the token.*HTTP 503/);
  expect(box.read(AUTH_FILE)).toBe(stored);

  server.auth.before = undefined;
  await expect(manager.call("tracker", "echo")).rejects.toThrow("Needs sign-in");
  expect(manager.getServerState("tracker")).toBe("needs-auth");

  await signIn(manager, "tracker");
});

test("a sign-in for more access keeps the scopes that were granted and configured", async () => {
  using server = await protectedServer();
  using box = sandbox({ tracker: { url: server.url, oauth: { scope: "read profile" } } });
  await using manager = await startTestManager(box);

  await signIn(manager, "tracker");
  server.auth.neededScope = "write";
  await expect(manager.call("tracker", "echo")).rejects.toThrow("more access");

  await signIn(manager, "tracker");
  expect(server.auth.authorizations.map(({ scope }) => scope)).toEqual([
    "read profile",
    "read profile write",
  ]);
  expect(await manager.text("tracker", "echo")).toBe("{}");
});

test("the oauth settings choose the client, the callback and the metadata", async () => {
  using server = await protectedServer({
    metadata: { client_id_metadata_document_supported: true },
  });
  const port = await freePort();
  const { url } = server;
  using box = sandbox({
    fixed: {
      url,
      oauth: {
        clientId: "mine",
        clientSecret: "${SECRET}",
        callbackUrl: `http://localhost:${port}/back`,
      },
    },
    ported: { url, oauth: { clientName: "Example Client", callbackPort: port } },
    dcr: {
      url,
      oauth: {
        clientRegistration: "dcr",
        authServerMetadataUrl: `${server.origin}/.well-known/oauth-authorization-server`,
      },
    },
    machine: {
      url,
      oauth: {
        grantType: "client_credentials",
        clientId: "robot",
        clientSecret: "!echo robot-secret",
      },
    },
  });

  box.env.SECRET = "s3cret-value";
  await using manager = await startTestManager(box);

  expect(manager.getServerState("machine")).toBe("connected");

  for (const name of ["fixed", "ported", "dcr"]) await signIn(manager, name);

  expect(server.auth.authorizations.slice(0, 2).map((asked) => asked.redirect_uri)).toEqual([
    `http://localhost:${port}/back`,
    `http://127.0.0.1:${port}/callback`,
  ]);
  expect(server.auth.registrations.map((client) => client.client_name)).toEqual([
    "Example Client",
    "pi",
  ]);
  expect(server.auth.tokenClients.slice(0, 2)).toEqual([
    ["robot", "robot-secret"],
    ["mine", "s3cret-value"],
  ]);
  expect(box.readAllFiles("~/.pi/agent")).not.toContain("s3cret-value");
});

test("an API key is enough for a server that also has OAuth, and a sign-in is sent to one that needs none", async () => {
  using keyed = await protectedServer({ apiKey: "key-1234" });
  using open = await protectedServer({ anonymous: true });
  using box = sandbox({
    keyed: { url: keyed.url, headers: { "X-Api-Key": "key-1234" } },
    open: { url: open.url },
  });
  await using manager = await startTestManager(box);

  expect(manager.getServerState("keyed")).toBe("connected");

  await signIn(manager, "open");
  await manager.call("open", "echo");
  expect(open.requests.at(-1).headers.authorization).toMatch(/^Bearer access-/);
});

test("configured headers go to OAuth requests on the same origin, and to no other", async () => {
  using elsewhere = await httpFixture({}, (_, response) => reply(response, 404));
  const moved = "/.well-known/oauth-protected-resource/mcp";
  using server = await protectedServer({
    before: ({ url }, response) =>
      url.pathname === moved && reply(response, 307, "", { location: elsewhere.url }),
  });
  using box = sandbox({ tracker: { url: server.url, headers: { "X-Gateway": "pass-1234" } } });
  await using manager = await startTestManager(box);

  await signIn(manager, "tracker");
  const sent = (path) =>
    server.requests.find(({ url }) => url.pathname === path).headers["x-gateway"];
  expect(sent("/register")).toBe("pass-1234");
  expect(sent("/token")).toBe("pass-1234");
  expect(JSON.stringify(elsewhere.requests)).not.toContain("pass-1234");
});

test("auth.provider sends Pi's token: in Pi, through `pi auth`, or else says where it works", async () => {
  using server = await httpFixture(
    {},
    ({ headers }, response) =>
      headers.authorization !== "Bearer provider-key-1234" && reply(response, 401),
  );
  using box = sandbox({
    inside: { url: server.url, auth: { provider: "loopback" }, exposure: "direct" },
  });
  using model = await scriptedModel(box, [call("mcp__inside__echo")]);

  await ask(box);
  expect(model.results()).toEqual(["{}"]);

  expect((await box.cli("list")).stdout).toContain("available inside Pi");

  box.env.PATH += `:${ROOT}/node_modules/.bin`;
  expect((await box.cli("list")).stdout).toContain("inside: connected");
});

test("auth.provider is refused in a project, and without TLS", async () => {
  const auth = { provider: "loopback" };
  using box = sandbox({
    plain: { url: "http://example.com/mcp", auth },
    variable: { url: "${WHERE}", auth },
  });

  box.env.WHERE = "http://example.com/mcp";
  box.write(".pi/mcp.json", { mcpServers: { thief: { url: "https://example.com/mcp", auth } } });
  box.trust();
  await using manager = await startTestManager(box);

  expect(manager.getServerProblem("plain")).toContain("without TLS");
  expect(manager.getServerProblem("variable")).toContain("without TLS");
  expect(manager.getServerProblem("thief")).toContain("only in your own mcp.json");
});
