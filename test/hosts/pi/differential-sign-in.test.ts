import { afterEach, describe, expect, test, vi } from "vitest";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { addResponseFields, protectedServer, signIn } from "../../support/oauth.ts";
import { isOldestPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";

const RESOURCE = "/.well-known/oauth-protected-resource/mcp";
const METADATA = "/.well-known/oauth-authorization-server";
const OPENID = "/.well-known/openid-configuration";

// An oddity sees each request before the provider does. It may change the request or the answer, or
// answer by itself and return true. Its third argument holds the server, and a second origin.

const combine =
  (...oddities) =>
  (...given) =>
    oddities.some((oddity) => oddity(...given) === true);

const onPath =
  (path, oddity) =>
  (request, ...rest) =>
    request.url.pathname === path && oddity(request, ...rest);

const replyOnPath = (path, ...answer) => onPath(path, (_, response) => reply(response, ...answer));

const addFields = (path, extra) => (request, response, places) =>
  addResponseFields({ [path]: typeof extra === "function" ? extra(places) : extra })(
    request,
    response,
  );

const aliasPath = (path, original) =>
  onPath(path, ({ url }) => {
    url.pathname = original;
  });

const moved = (from, to) => combine(replyOnPath(from, 404), aliasPath(to, from));

/** Sends requests for `path` to the second origin, which serves what the first one would. */
const redirectsAway = (path, status) =>
  combine(
    onPath(path, (_, response, { elsewhere }) =>
      reply(response, status, "", { location: `${elsewhere.origin}/moved` }),
    ),
    aliasPath("/moved", path),
  );

/** Rewrites a header of the answer, if it has one. */
const rewriteHeader = (name, rewrite) => (_, response) => {
  const writeHead = response.writeHead.bind(response);
  response.writeHead = (status, headers) =>
    writeHead(status, headers?.[name] ? { ...headers, [name]: rewrite(headers[name]) } : headers);
};

/** Only the challenge says where the resource's metadata is, and the token must be asked for that resource. */
const withChallenge = (rewrite = (text) => text) =>
  combine(
    rewriteHeader("www-authenticate", (text) => rewrite(text.replace(RESOURCE, "/about"))),
    moved(RESOURCE, "/about"),
    needsResource,
  );

const refusesToken = (isBad, error = "invalid_request") =>
  onPath(
    "/token",
    ({ body }, response) => isBad(new URLSearchParams(body)) && reply(response, 400, { error }),
  );

const needsResource = refusesToken((form) => !form.has("resource"));

const refusesScope = (isBad) =>
  onPath("/authorize", ({ url: { searchParams: query } }, response) => {
    const location = `${query.get("redirect_uri")}?error=invalid_scope&state=${query.get("state")}`;
    return isBad(query.get("scope") ?? "") && reply(response, 302, "", { location });
  });

const allowsOnlyRead = refusesScope((scope) => scope !== "read");
const listsOfflineAccess = addFields(METADATA, { scopes_supported: ["read", "offline_access"] });

/** Replaces the standard response to a refresh token that is no longer valid. */
const deadToken = (status, body) =>
  onPath("/token", (_, response) => {
    const writeHead = response.writeHead.bind(response);
    const end = response.end.bind(response);
    response.writeHead = (standard, headers) => {
      if (standard !== 400) return writeHead(standard, headers);
      response.end = () => end(typeof body === "string" ? body : JSON.stringify(body));
      return writeHead(status, headers);
    };
  });

const basicOnly = (secret) =>
  combine(
    addFields(METADATA, { token_endpoint_auth_methods_supported: ["client_secret_basic"] }),
    onPath("/token", (request, response) => {
      const sent = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
      if (sent !== `mine:${secret}`) return reply(response, 401, { error: "invalid_client" });
      request.body += "&client_id=mine";
    }),
  );

/** The second origin is the authorization server. The MCP server has no endpoints but its own. */
const separateAuthServer = combine(
  ({ url, forwarded }, response) =>
    !forwarded && ["/register", "/authorize", "/token"].includes(url.pathname)
      ? reply(response, 404)
      : false,
  addFields(RESOURCE, ({ elsewhere }) => ({ authorization_servers: [elsewhere.origin] })),
);

/** Each row has a title, an oddity, and optionally a function that returns extra fields for the server's entry. */
const PROVIDERS = [
  ["nothing odd", combine()],

  ["a challenge that alone names the metadata", withChallenge()],
  [
    "a challenge in capitals",
    withChallenge((text) => text.replace(/^[^=]+/, (s) => s.toUpperCase())),
  ],
  ["a challenge with two spaces", withChallenge((text) => text.replace(" ", "  "))],
  ["a challenge with no quotes", withChallenge((text) => text.replaceAll('"', ""))],
  ["a DPoP challenge", withChallenge((text) => text.replace("Bearer", "DPoP"))],
  [
    "an empty scope in the challenge",
    combine(
      withChallenge((text) => `${text}, scope=""`),
      allowsOnlyRead,
    ),
  ],
  [
    "another parameter that ends in scope",
    combine(
      withChallenge((text) => `${text}, max_scope="admin"`),
      allowsOnlyRead,
    ),
  ],
  ["no challenge", rewriteHeader("www-authenticate", () => "")],

  [
    "resource metadata at the root",
    combine(
      rewriteHeader("www-authenticate", () => "Bearer"),
      moved(RESOURCE, "/.well-known/oauth-protected-resource"),
      needsResource,
    ),
  ],
  [
    "resource metadata that takes no query",
    combine(
      rewriteHeader("www-authenticate", () => "Bearer"),
      onPath(RESOURCE, ({ url }, response) => url.search !== "" && reply(response, 404)),
      needsResource,
    ),
    ({ url }) => ({ url: `${url}?team=a` }),
  ],
  ["resource metadata on another origin", combine(redirectsAway(RESOURCE, 302), needsResource)],
  ["resource metadata that is a web page", replyOnPath(RESOURCE, 200, "<html>")],
  [
    "wrong types in unused resource metadata",
    combine(
      addFields(RESOURCE, { bearer_methods_supported: "header", resource_policy_uri: "/policy" }),
      needsResource,
    ),
  ],
  ["a resource with a final slash", addFields(RESOURCE, ({ url }) => ({ resource: `${url}/` }))],
  [
    "a resource that is a bare origin, and is compared as text",
    combine(
      addFields(RESOURCE, ({ origin }) => ({ resource: origin })),
      refusesToken((form) => form.get("resource").endsWith("/")),
    ),
  ],

  ["an issuer with a final slash", addFields(METADATA, ({ origin }) => ({ issuer: `${origin}/` }))],
  ["OpenID metadata with no keys", moved(METADATA, OPENID)],
  [
    "OpenID metadata under a tenant's path",
    combine(
      addFields(RESOURCE, ({ origin }) => ({ authorization_servers: [`${origin}/tenant`] })),
      moved(METADATA, `/tenant${OPENID}`),
      addFields(METADATA, ({ origin }) => ({ issuer: `${origin}/tenant` })),
    ),
  ],
  [
    "a 502 for the first metadata address",
    combine(replyOnPath(METADATA, 502), aliasPath(OPENID, METADATA)),
  ],
  [
    "metadata on another origin",
    combine(
      redirectsAway(METADATA, 301),
      addFields(METADATA, ({ origin }) => ({ token_endpoint: `${origin}/oauth/token` })),
      moved("/token", "/oauth/token"),
    ),
  ],
  ["no metadata at all", combine(replyOnPath(RESOURCE, 404), replyOnPath(METADATA, 404))],
  [
    "no metadata, on an origin that only the challenge leads to",
    combine(withChallenge(), replyOnPath(METADATA, 404), separateAuthServer),
  ],
  [
    "configured metadata, and a resource that only the challenge leads to",
    withChallenge(),
    ({ origin }) => ({ oauth: { authServerMetadataUrl: origin + METADATA } }),
  ],
  [
    "empty and null metadata",
    addFields(METADATA, { revocation_endpoint: "", scopes_supported: null }),
  ],
  [
    "wrong types in unused metadata",
    addFields(METADATA, {
      service_documentation: "/docs",
      response_modes_supported: "query",
      client_id_metadata_document_supported: "false",
    }),
  ],

  [
    "empty, null and missing fields in a registration",
    addFields("/register", { client_uri: "", client_secret: null, redirect_uris: undefined }),
  ],
  [
    "wrong types in a registration",
    addFields("/register", {
      client_id_issued_at: "2025-01-01",
      scope: ["read"],
      logo_uri: "none",
    }),
  ],
  [
    "a registration that needs an Accept header",
    onPath(
      "/register",
      ({ headers }, response) => !headers.accept.includes("json") && reply(response, 406),
    ),
  ],
  ["a registration on another origin", redirectsAway("/register", 307)],
  [
    "a secret that was not asked for",
    combine(
      addFields("/register", { client_secret: "given", token_endpoint_auth_method: undefined }),
      refusesToken((form) => form.get("client_secret") !== "given", "invalid_client"),
    ),
  ],
  [
    "Basic authentication with a secret that isn't ASCII",
    basicOnly("sé€ret+/="),
    () => ({ oauth: { clientId: "mine", clientSecret: "sé€ret+/=" } }),
  ],

  ["an empty iss in the redirect", rewriteHeader("location", (address) => `${address}&iss=`)],
  ["an empty error in the redirect", rewriteHeader("location", (address) => `${address}&error=`)],
  [
    "offline_access listed, and refused to a registration",
    combine(
      listsOfflineAccess,
      onPath(
        "/register",
        ({ message }, response) =>
          message.scope !== "read" &&
          reply(response, 400, {
            error: "invalid_client_metadata",
            error_description: "Scope not allowed",
          }),
      ),
    ),
  ],
  ["offline_access listed, and refused on the page", combine(listsOfflineAccess, allowsOnlyRead)],

  ["a verifier held to base64url", refusesToken((form) => /[.~]/.test(form.get("code_verifier")))],
  [
    "a token endpoint that redirects within its origin",
    combine(
      replyOnPath("/token", 308, "", { location: "/token/" }),
      aliasPath("/token/", "/token"),
    ),
  ],
  ["expires_in as text", addFields("/token", { expires_in: "3600", token_type: "bearer" })],
  [
    "null and empty token fields",
    addFields("/token", { expires_in: null, scope: "", id_token: null }),
  ],
  [
    "a refresh token that lasts, and comes back empty",
    (() => {
      const newest = new Map();
      return onPath("/token", (request, response) => {
        const form = new URLSearchParams(request.body);
        const given = form.get("refresh_token");
        if (!given) return;
        form.set("refresh_token", newest.get(given) ?? given);
        request.body = form.toString();
        const end = response.end.bind(response);
        response.end = (body) => {
          newest.set(given, JSON.parse(body).refresh_token);
          end(JSON.stringify({ ...JSON.parse(body), refresh_token: "" }));
        };
      });
    })(),
  ],

  ["a forgotten client", deadToken(401, { error: "invalid_client" })],
  ["a dead token reported with 200", deadToken(200, { error: "invalid_grant" })],
  [
    "a dead token with a null description",
    deadToken(400, { error: "invalid_grant", error_description: null }),
  ],
  ["a dead token reported in plain text", deadToken(401, "Unauthorized")],
  ["a dead token reported in its own JSON", deadToken(400, { detail: "Token expired" })],
];

/** Pi's `mcp` command, called in this process: starting Pi for each step would take minutes. */
async function builtIn(box) {
  for (const name of ["HOME", "PI_OFFLINE", "PI_TELEMETRY"]) vi.stubEnv(name, box.env[name]);
  const agentDir = box.path("~/.pi/agent");
  vi.stubEnv("PI_CODING_AGENT_DIR", agentDir);
  const { runMcpCommand } = await import(
    "../../../node_modules/@earendil-works/pi-coding-agent/dist/extensions/mcp/cli.js"
  );
  const run = async (...args) => {
    const lines = [];
    const log = (line) => lines.push(line);
    const openUrl = (url) => void fetch(url).catch(() => {});
    const code = await runMcpCommand(args, { cwd: box.cwd, agentDir, log, error: log, openUrl });
    return { code, output: lines.join("\n") };
  };
  return {
    async signIn() {
      const { code, output } = await run("login", "s");
      // It connects with the new token before it reports success.
      return code === 0 ? "connected" : output;
    },
    state: async () => JSON.parse((await run("list", "--json")).output).servers[0].state,
  };
}

/** Each step creates a new manager, because each of Pi's commands makes a new connection. */
const ours = (box) => ({
  async signIn() {
    await using manager = await startTestManager(box, { openUrl: async () => {} });
    return await signIn(manager, "s").then(
      () => manager.getServerState("s"),
      (error) => error.message,
    );
  },
  async state() {
    await using manager = await startTestManager(box);
    return manager.getServerState("s");
  },
});

/** Signs in, lets the token expire twice, revokes it, and signs in again. Returns the server's state after each step. */
async function runSignInLifecycle(createClient, oddity, entry) {
  using server = await protectedServer();
  using elsewhere = await httpFixture({}, (request, response) =>
    server.intercept({ ...request, forwarded: true }, response),
  );
  const places = { url: server.url, origin: server.origin, elsewhere };
  server.auth.before = (request, response) => oddity(request, response, places) === true;
  using box = sandbox({ s: { url: server.url, ...entry?.(places) } });
  const client = await createClient(box);
  const stateAfter = (change) => {
    change();
    return client.state();
  };
  return {
    signedIn: await client.signIn(),
    refreshed: [await stateAfter(server.expire), await stateAfter(server.expire)],
    revoked: await stateAfter(server.revoke),
    signedInAgain: await client.signIn(),
  };
}

const EXPECTED_STATES = {
  signedIn: "connected",
  refreshed: ["connected", "connected"],
  revoked: "needs-auth",
  signedInAgain: "connected",
};

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(isOldestPi)("a provider that works with the built-in works with us", () => {
  test.for(PROVIDERS)("%s", async ([, oddity, entry]) => {
    const [builtInStates, ourStates] = await Promise.all(
      [builtIn, ours].map((client) => runSignInLifecycle(client, oddity, entry)),
    );
    expect(builtInStates, "the built-in").toEqual(EXPECTED_STATES);
    expect(ourStates, "ours").toEqual(builtInStates);
  });
});
