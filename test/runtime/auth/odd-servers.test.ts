import { expect, test } from "vitest";
import { nextHop } from "../../../src/runtime/auth/redirects.ts";
import { httpFixture, reply } from "../../support/http-server.ts";
import { startTestManager } from "../../support/manager.ts";
import { addResponseFields, protectedServer, signIn } from "../../support/oauth.ts";
import { sandbox } from "../../support/sandbox.ts";
import { freePort } from "../../support/servers.ts";

/** A manager that has tried to sign in to a server named "s". */
async function trySignIn(server, entry = {}, file = undefined) {
  const box = sandbox();
  box.trust();
  box.write(file ?? box.userFile, { mcpServers: { s: { url: server.url, ...entry } } });
  const manager = await startTestManager(box);
  const failure = await signIn(manager, "s").then(
    () => undefined,
    (error) => error.message,
  );
  return Object.assign(manager, {
    box,
    failure,
    async [Symbol.asyncDispose]() {
      await manager.close();
      box[Symbol.dispose]();
    },
  });
}

const METADATA = "/.well-known/oauth-authorization-server";

test.each([
  ["/", undefined],
  ["/other", expect.stringContaining("Issuer mismatch")],
])("only a trailing slash may differ in the issuer: %s", async (suffix, failure) => {
  using server = await protectedServer();

  server.auth.before = addResponseFields({ [METADATA]: { issuer: server.origin + suffix } });
  await using manager = await trySignIn(server);

  expect(manager.failure).toEqual(failure);
});

test("sign-in works with OpenID metadata that lacks keys or has empty addresses", async () => {
  using server = await protectedServer({
    metadata: { service_documentation: "", revocation_endpoint: "" },
  });
  const metadata = await (await fetch(server.origin + METADATA)).json();
  server.auth.before = (request, response) => {
    const { pathname } = request.url;
    if (pathname === "/.well-known/openid-configuration") return reply(response, 200, metadata);
    if (pathname === METADATA) return reply(response, 404);

    return addResponseFields({ "/register": { client_uri: "", jwks_uri: "" } })(request, response);
  };
  await using manager = await trySignIn(server);

  expect(manager.failure).toBeUndefined();
  expect(manager.getServerState("s")).toBe("connected");
});

test("an empty refresh token doesn't erase the good one", async () => {
  using server = await protectedServer();
  await using manager = await trySignIn(server);
  const tokens = () => Object.values(manager.box.json("~/.pi/agent/mcp-auth.json"))[0].tokens;
  const good = tokens().refresh_token;
  server.auth.before = addResponseFields({ "/token": { refresh_token: "" } });
  server.expire();
  await manager.call("s", "echo");
  expect(server.auth.refreshes).toBe(1);
  expect(tokens().refresh_token).toEqual(good);
});

test("a provider that has forgotten our client gets a new registration", async () => {
  using server = await protectedServer();
  await using manager = await trySignIn(server);

  server.revoke();
  await expect(manager.call("s", "echo")).rejects.toThrow("Needs sign-in");

  await signIn(manager, "s");
  const [first, second] = server.auth.authorizations;
  expect(second.client_id).not.toBe(first.client_id);
});

test(".mcp.json's scopes and callbackPort mean what they do in Claude Code", async () => {
  using server = await protectedServer();
  const callbackPort = await freePort();
  await using _ = await trySignIn(
    server,
    { type: "http", oauth: { scopes: "profile", callbackPort } },
    ".mcp.json",
  );

  expect(server.auth.authorizations).toMatchObject([
    { scope: "profile", redirect_uri: `http://localhost:${callbackPort}/callback` },
  ]);
});

test("sign-in works with a provider that refuses resource and needs the scope in a refresh", async () => {
  const before = ({ url, body }, response) => {
    const form = new URLSearchParams(url.pathname === "/token" ? body : "");
    const refuse = (error_description) =>
      reply(response, 400, { error: "invalid_request", error_description });
    if (form.has("resource"))
      return refuse("AADSTS901002: The 'resource' request parameter is not supported.");
    return (
      form.has("refresh_token") && !form.has("scope") && refuse("AADSTS90009: A token for itself.")
    );
  };
  using server = await protectedServer({ before });
  await using refused = await trySignIn(server);

  expect(refused.failure).toContain('set "oauth.resource" to false');

  await using manager = await trySignIn(server, { oauth: { resource: false } });

  server.expire();
  expect(await manager.text("s", "echo")).toBe("{}");
  expect(server.auth.refreshes).toBe(1);
});

test("an Authorization header turns OAuth off only when its key is set", async () => {
  using server = await protectedServer();
  await using manager = await trySignIn(server, { headers: { Authorization: "Bearer ${KEY:-}" } });

  expect(manager.failure).toBeUndefined();
  expect(server.requests[0].headers.authorization).toBeUndefined();

  manager.box.env.KEY = "a-wrong-key";
  await using keyed = await startTestManager(manager.box);

  expect(keyed.getServerProblem("s")).toContain("refused the credentials");
});

test("sign-in and refresh work when absent fields are null", async () => {
  const before = addResponseFields({
    "/register": { client_secret: null, client_uri: null, redirect_uris: undefined },
    "/token": { scope: null, expires_in: null },
  });
  using server = await protectedServer({ metadata: { scopes_supported: null }, before });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  await signIn(manager, "s");
  server.expire();
  for (const _ of [1, 2, 3]) expect(await manager.text("s", "echo")).toBe("{}");
  expect(server.auth.refreshes).toBe(1);
});

test("a refresh token that an error echoes is masked", async () => {
  using server = await protectedServer();
  using box = sandbox({ s: { url: server.url } });
  await using manager = await startTestManager(box);

  await signIn(manager, "s");
  server.expire();
  server.auth.before = ({ url, body }, response) => {
    const error_description = `can't use ${new URLSearchParams(body).get("refresh_token")} now`;
    return (
      url.pathname === "/token" &&
      reply(response, 400, { error: "invalid_request", error_description })
    );
  };
  await expect(manager.call("s", "echo")).rejects.toThrow("can't use •••• now");
});

const answerPath =
  (path, ...answer) =>
  ({ url }, response) =>
    url.pathname === path && reply(response, ...answer);

test.each([302, 307])("a token request doesn't follow a %i to another origin", async (status) => {
  using elsewhere = await httpFixture();
  using server = await protectedServer({
    before: answerPath("/token", status, "", { location: elsewhere.url }),
  });
  await using manager = await trySignIn(server);

  expect(manager.failure).toContain(`a redirect to ${elsewhere.url} that is not followed`);
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ["https://b.example/metadata", "https://b.example/metadata"],
  ["http://a.example/metadata", undefined],
  ["data:application/json,{}", undefined],
])("a metadata redirect from https is followed only to https: %s", (location, followed) => {
  const hop = { address: new URL("https://a.example/"), init: {} };
  expect(nextHop(hop, Response.redirect(location, 302))?.address.href).toBe(followed);
});

test("metadata behind a redirect must still be the named issuer's", async () => {
  using other = await protectedServer();
  using server = await protectedServer({
    before: answerPath(METADATA, 302, "", { location: other.origin + METADATA }),
  });
  await using manager = await trySignIn(server);

  expect(manager.failure).toContain("Issuer mismatch");
  expect(other.auth.registrations).toEqual([]);
});

test.each([
  ["another issuer", {}, "https://other.example"],
  [
    "no issuer, where one was promised",
    { authorization_response_iss_parameter_supported: true },
    "",
  ],
])("a code from %s is never sent", async (_, metadata, iss) => {
  const before = ({ url: { pathname, searchParams: params } }, response) => {
    const query = new URLSearchParams({ code: "theirs", state: params.get("state"), iss });
    const location = `${params.get("redirect_uri")}?${query}`;
    return pathname === "/authorize" && reply(response, 302, "", { location });
  };
  using server = await protectedServer({ metadata, before });
  await using manager = await trySignIn(server);

  expect(manager.failure).toContain("Issuer mismatch");
  expect(server.auth.tokenClients).toEqual([]);
});

test("discovery tries the next address when one answers with a web page", async () => {
  using server = await protectedServer({
    before({ url }, response) {
      if (url.pathname === METADATA) return reply(response, 200, "<html>");
      if (url.pathname === "/.well-known/openid-configuration") url.pathname = METADATA;
    },
  });
  await using manager = await trySignIn(server);
  const [{ discovery }] = Object.values(manager.box.json("~/.pi/agent/mcp-auth.json"));
  expect(discovery.authorizationServerMetadata.issuer).toBe(server.origin);
});

test("a user who declines the scopes is not asked again without offline_access", async () => {
  const before = ({ url: { pathname, searchParams: params } }, response) => {
    const location = `${params.get("redirect_uri")}?error=access_denied&error_description=scopes&state=${params.get("state")}`;
    return pathname === "/authorize" && reply(response, 302, "", { location });
  };
  using server = await protectedServer({
    metadata: { scopes_supported: ["offline_access"] },
    before,
  });
  await using manager = await trySignIn(server);

  expect(manager.failure).toContain("access_denied");
  expect(server.auth.registrations).toMatchObject([{ scope: "read offline_access" }]);
});

test("a sign-in after a failed refresh uses the metadata address from the last challenge", async () => {
  const RESOURCE = "/.well-known/oauth-protected-resource/mcp";
  using server = await protectedServer();

  server.auth.before = ({ url, headers, body }, response) => {
    if (url.pathname === "/mcp" && !headers.authorization) {
      const challenge = `Bearer resource_metadata="${server.origin}/about"`;
      return reply(response, 401, "", { "www-authenticate": challenge });
    }
    if (url.pathname === RESOURCE) return reply(response, 404);
    if (url.pathname === "/about") url.pathname = RESOURCE;
    return body.includes("grant_type=refresh_token") && reply(response, 500);
  };
  await using first = await trySignIn(server);

  server.expire();
  await using manager = await startTestManager(first.box);

  await signIn(manager, "s");
  expect(server.auth.authorizations.map(({ resource }) => resource)).toEqual([
    server.url,
    server.url,
  ]);
});

test("tokens in an answer that can't be read are not shown", async () => {
  using server = await protectedServer({
    before: answerPath("/token", 200, "access_token=private"),
  });
  await using manager = await trySignIn(server);

  expect(manager.failure).toContain("/token, with no JSON");
  expect(manager.failure).not.toContain("private");
});
