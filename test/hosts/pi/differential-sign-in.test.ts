import { afterEach, describe, expect, test, vi } from "vitest";
import { httpFixture, reply } from "../../support/http-server.ts";
import { running } from "../../support/manager.ts";
import { adding, protectedServer, signIn } from "../../support/oauth.ts";
import { isOldestPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";

const RESOURCE = "/.well-known/oauth-protected-resource/mcp";
const METADATA = "/.well-known/oauth-authorization-server";
const OPENID = "/.well-known/openid-configuration";

// An oddity sees each request before the provider does. It may change the request or the answer, or
// answer by itself and return true. Its third argument holds the server, and a second origin.

const all =
  (...oddities) =>
  (...given) =>
    oddities.some((oddity) => oddity(...given) === true);

const at =
  (path, oddity) =>
  (request, ...rest) =>
    request.url.pathname === path && oddity(request, ...rest);

const answers = (path, ...answer) => at(path, (_, response) => reply(response, ...answer));

const fields = (path, extra) => (request, response, places) =>
  adding({ [path]: typeof extra === "function" ? extra(places) : extra })(request, response);

const alias = (path, original) =>
  at(path, ({ url }) => {
    url.pathname = original;
  });

const moved = (from, to) => all(answers(from, 404), alias(to, from));

/** Sends requests for `path` to the second origin, which serves what the first one would. */
const redirectsAway = (path, status) =>
  all(
    at(path, (_, response, { elsewhere }) =>
      reply(response, status, "", { location: `${elsewhere.origin}/moved` }),
    ),
    alias("/moved", path),
  );

/** Rewrites a header of the answer, if it has one. */
const header = (name, rewrite) => (_, response) => {
  const writeHead = response.writeHead.bind(response);
  response.writeHead = (status, headers) =>
    writeHead(status, headers?.[name] ? { ...headers, [name]: rewrite(headers[name]) } : headers);
};

/** Only the challenge says where the resource's metadata is, and the token must be asked for that resource. */
const challenge = (rewrite = (text) => text) =>
  all(
    header("www-authenticate", (text) => rewrite(text.replace(RESOURCE, "/about"))),
    moved(RESOURCE, "/about"),
    needsResource,
  );

const refusesToken = (isBad, error = "invalid_request") =>
  at(
    "/token",
    ({ body }, response) => isBad(new URLSearchParams(body)) && reply(response, 400, { error }),
  );

const needsResource = refusesToken((form) => !form.has("resource"));

const refusesScope = (isBad) =>
  at("/authorize", ({ url: { searchParams: asked } }, response) => {
    const location = `${asked.get("redirect_uri")}?error=invalid_scope&state=${asked.get("state")}`;
    return isBad(asked.get("scope") ?? "") && reply(response, 302, "", { location });
  });

const onlyRead = refusesScope((scope) => scope !== "read");
const listsOffline = fields(METADATA, { scopes_supported: ["read", "offline_access"] });

/** Puts its own answer in the place of the standard one to a dead refresh token. */
const deadToken = (status, body) =>
  at("/token", (_, response) => {
    const writeHead = response.writeHead.bind(response);
    const end = response.end.bind(response);
    response.writeHead = (standard, headers) => {
      if (standard !== 400) return writeHead(standard, headers);
      response.end = () => end(typeof body === "string" ? body : JSON.stringify(body));
      return writeHead(status, headers);
    };
  });

const basicOnly = (secret) =>
  all(
    fields(METADATA, { token_endpoint_auth_methods_supported: ["client_secret_basic"] }),
    at("/token", (request, response) => {
      const sent = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
      if (sent !== `mine:${secret}`) return reply(response, 401, { error: "invalid_client" });
      request.body += "&client_id=mine";
    }),
  );

/** The second origin is the authorization server. The MCP server has no endpoints but its own. */
const apart = all(
  ({ url, forwarded }, response) =>
    !forwarded && ["/register", "/authorize", "/token"].includes(url.pathname)
      ? reply(response, 404)
      : false,
  fields(RESOURCE, ({ elsewhere }) => ({ authorization_servers: [elsewhere.origin] })),
);

/** A name, an oddity, and what the server's entry needs. */
const PROVIDERS = [
  ["nothing odd", all()],

  ["a challenge that alone names the metadata", challenge()],
  ["a challenge in capitals", challenge((text) => text.replace(/^[^=]+/, (s) => s.toUpperCase()))],
  ["a challenge with two spaces", challenge((text) => text.replace(" ", "  "))],
  ["a challenge with no quotes", challenge((text) => text.replaceAll('"', ""))],
  ["a DPoP challenge", challenge((text) => text.replace("Bearer", "DPoP"))],
  [
    "an empty scope in the challenge",
    all(
      challenge((text) => `${text}, scope=""`),
      onlyRead,
    ),
  ],
  [
    "another parameter that ends in scope",
    all(
      challenge((text) => `${text}, max_scope="admin"`),
      onlyRead,
    ),
  ],
  ["no challenge", header("www-authenticate", () => "")],

  [
    "resource metadata at the root",
    all(
      header("www-authenticate", () => "Bearer"),
      moved(RESOURCE, "/.well-known/oauth-protected-resource"),
      needsResource,
    ),
  ],
  [
    "resource metadata that takes no query",
    all(
      header("www-authenticate", () => "Bearer"),
      at(RESOURCE, ({ url }, response) => url.search !== "" && reply(response, 404)),
      needsResource,
    ),
    ({ url }) => ({ url: `${url}?team=a` }),
  ],
  ["resource metadata on another origin", all(redirectsAway(RESOURCE, 302), needsResource)],
  ["resource metadata that is a web page", answers(RESOURCE, 200, "<html>")],
  [
    "wrong types in unused resource metadata",
    all(
      fields(RESOURCE, { bearer_methods_supported: "header", resource_policy_uri: "/policy" }),
      needsResource,
    ),
  ],
  ["a resource with a final slash", fields(RESOURCE, ({ url }) => ({ resource: `${url}/` }))],
  [
    "a resource that is a bare origin, and is compared as text",
    all(
      fields(RESOURCE, ({ origin }) => ({ resource: origin })),
      refusesToken((form) => form.get("resource").endsWith("/")),
    ),
  ],

  ["an issuer with a final slash", fields(METADATA, ({ origin }) => ({ issuer: `${origin}/` }))],
  ["OpenID metadata with no keys", moved(METADATA, OPENID)],
  [
    "OpenID metadata under a tenant's path",
    all(
      fields(RESOURCE, ({ origin }) => ({ authorization_servers: [`${origin}/tenant`] })),
      moved(METADATA, `/tenant${OPENID}`),
      fields(METADATA, ({ origin }) => ({ issuer: `${origin}/tenant` })),
    ),
  ],
  ["a 502 for the first metadata address", all(answers(METADATA, 502), alias(OPENID, METADATA))],
  [
    "metadata on another origin",
    all(
      redirectsAway(METADATA, 301),
      fields(METADATA, ({ origin }) => ({ token_endpoint: `${origin}/oauth/token` })),
      moved("/token", "/oauth/token"),
    ),
  ],
  ["no metadata at all", all(answers(RESOURCE, 404), answers(METADATA, 404))],
  [
    "no metadata, on an origin that only the challenge leads to",
    all(challenge(), answers(METADATA, 404), apart),
  ],
  [
    "configured metadata, and a resource that only the challenge leads to",
    challenge(),
    ({ origin }) => ({ oauth: { authServerMetadataUrl: origin + METADATA } }),
  ],
  [
    "empty and null metadata",
    fields(METADATA, { revocation_endpoint: "", scopes_supported: null }),
  ],
  [
    "wrong types in unused metadata",
    fields(METADATA, {
      service_documentation: "/docs",
      response_modes_supported: "query",
      client_id_metadata_document_supported: "false",
    }),
  ],

  [
    "empty, null and missing fields in a registration",
    fields("/register", { client_uri: "", client_secret: null, redirect_uris: undefined }),
  ],
  [
    "wrong types in a registration",
    fields("/register", { client_id_issued_at: "2025-01-01", scope: ["read"], logo_uri: "none" }),
  ],
  [
    "a registration that needs an Accept header",
    at(
      "/register",
      ({ headers }, response) => !headers.accept.includes("json") && reply(response, 406),
    ),
  ],
  ["a registration on another origin", redirectsAway("/register", 307)],
  [
    "a secret that was not asked for",
    all(
      fields("/register", { client_secret: "given", token_endpoint_auth_method: undefined }),
      refusesToken((form) => form.get("client_secret") !== "given", "invalid_client"),
    ),
  ],
  [
    "Basic authentication with a secret that isn't ASCII",
    basicOnly("sé€ret+/="),
    () => ({ oauth: { clientId: "mine", clientSecret: "sé€ret+/=" } }),
  ],

  ["an empty iss in the redirect", header("location", (address) => `${address}&iss=`)],
  ["an empty error in the redirect", header("location", (address) => `${address}&error=`)],
  [
    "offline_access listed, and refused to a registration",
    all(
      listsOffline,
      at(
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
  ["offline_access listed, and refused on the page", all(listsOffline, onlyRead)],

  ["a verifier held to base64url", refusesToken((form) => /[.~]/.test(form.get("code_verifier")))],
  [
    "a token endpoint that redirects within its origin",
    all(answers("/token", 308, "", { location: "/token/" }), alias("/token/", "/token")),
  ],
  ["expires_in as text", fields("/token", { expires_in: "3600", token_type: "bearer" })],
  [
    "null and empty token fields",
    fields("/token", { expires_in: null, scope: "", id_token: null }),
  ],
  [
    "a refresh token that lasts, and comes back empty",
    (() => {
      const newest = new Map();
      return at("/token", (request, response) => {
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
    "../../node_modules/@earendil-works/pi-coding-agent/dist/extensions/mcp/cli.js"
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

/** Each step has a new manager, as each of Pi's has a new connection. */
const ours = (box) => ({
  async signIn() {
    await using manager = await running(box, { openUrl: async () => {} });
    return await signIn(manager, "s").then(
      () => manager.stateOf("s"),
      (error) => error.message,
    );
  },
  async state() {
    await using manager = await running(box);
    return manager.stateOf("s");
  },
});

/** The life of a sign-in: it is made, refreshed twice, revoked, and made again. */
async function life(clientIn, oddity, entry) {
  using server = await protectedServer();
  using elsewhere = await httpFixture({}, (request, response) =>
    server.intercept({ ...request, forwarded: true }, response),
  );
  const places = { url: server.url, origin: server.origin, elsewhere };
  server.auth.before = (request, response) => oddity(request, response, places) === true;
  using box = sandbox({ s: { url: server.url, ...entry?.(places) } });
  const client = await clientIn(box);
  const after = (change) => {
    change();
    return client.state();
  };
  return {
    signedIn: await client.signIn(),
    refreshed: [await after(server.expire), await after(server.expire)],
    revoked: await after(server.revoke),
    signedInAgain: await client.signIn(),
  };
}

const WHOLE_LIFE = {
  signedIn: "connected",
  refreshed: ["connected", "connected"],
  revoked: "needs-auth",
  signedInAgain: "connected",
};

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(isOldestPi)("a provider that works with the built-in works with us", () => {
  test.for(PROVIDERS)("%s", async ([, oddity, entry]) => {
    const [theirs, mine] = await Promise.all(
      [builtIn, ours].map((client) => life(client, oddity, entry)),
    );
    expect(theirs, "the built-in").toEqual(WHOLE_LIFE);
    expect(mine, "ours").toEqual(theirs);
  });
});
