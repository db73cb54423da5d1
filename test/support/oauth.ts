import { createHash, randomUUID } from "node:crypto";
import { httpFixture, reply } from "./http-server.ts";

/** An MCP server behind its own authorization server, whose refresh tokens work once. */
export async function protectedServer({
  metadata = {},
  anonymous = false,
  apiKey = undefined,
  before = undefined,
} = {}) {
  const codes = new Map();
  const access = new Map();
  const refresh = new Map();
  const auth = {
    refreshes: 0,
    rejectedRefreshes: 0,
    registrations: [],
    authorizations: [],
    tokenClients: [],
    neededScope: undefined,
    before,
  };

  const issueTokens = (response, grant) => {
    const tokens = {
      access_token: `access-${randomUUID()}`,
      refresh_token: `refresh-${randomUUID()}`,
    };
    access.set(tokens.access_token, grant);
    refresh.set(tokens.refresh_token, grant);
    return reply(response, 200, {
      ...tokens,
      token_type: "Bearer",
      expires_in: 3600,
      scope: grant.scope,
    });
  };

  const routes = {
    "/.well-known/oauth-protected-resource/mcp": (_, response) =>
      reply(response, 200, {
        resource: server.url,
        authorization_servers: [server.origin],
        scopes_supported: ["read"],
      }),
    "/.well-known/oauth-authorization-server": (_, response) =>
      reply(response, 200, {
        issuer: server.origin,
        authorization_endpoint: `${server.origin}/authorize`,
        token_endpoint: `${server.origin}/token`,
        registration_endpoint: `${server.origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["none", "client_secret_post"],
        ...metadata,
      }),
    "/register": ({ message }, response) => {
      auth.registrations.push(message);
      return reply(response, 201, { ...message, client_id: randomUUID() });
    },
    "/authorize"({ url }, response) {
      const parameters = Object.fromEntries(url.searchParams);
      const code = randomUUID();
      codes.set(code, parameters);
      auth.authorizations.push(parameters);
      const query = new URLSearchParams({
        code,
        state: parameters.state,
        ...(metadata.authorization_response_iss_parameter_supported && { iss: server.origin }),
      });
      return reply(response, 302, "", { location: `${parameters.redirect_uri}?${query}` });
    },
    "/token"({ body }, response) {
      const form = Object.fromEntries(new URLSearchParams(body));
      auth.tokenClients.push([form.client_id, form.client_secret]);
      if (form.grant_type === "client_credentials") return issueTokens(response, form);

      const isRefresh = form.grant_type === "refresh_token";
      const [grants, key] = isRefresh ? [refresh, form.refresh_token] : [codes, form.code];
      const grant = grants.get(key);
      grants.delete(key);
      const hasValidVerifier =
        isRefresh ||
        createHash("sha256").update(form.code_verifier).digest("base64url") ===
          grant?.code_challenge;
      const isValid = grant?.client_id === form.client_id && hasValidVerifier;
      if (isRefresh) auth[isValid ? "refreshes" : "rejectedRefreshes"]++;
      return isValid
        ? issueTokens(response, grant)
        : reply(response, 400, { error: "invalid_grant" });
    },
    "/mcp"({ headers, message }, response) {
      const grant = access.get(headers.authorization?.replace("Bearer ", ""));
      const metadataParam = `resource_metadata="${server.origin}/.well-known/oauth-protected-resource/mcp"`;
      if (anonymous || (apiKey && headers["x-api-key"] === apiKey)) return false;
      if (!grant)
        return reply(response, 401, "", { "www-authenticate": `Bearer ${metadataParam}` });
      const lacksScope =
        message.method === "tools/call" &&
        auth.neededScope &&
        !grant.scope.split(" ").includes(auth.neededScope);
      return (
        lacksScope &&
        reply(response, 403, "", {
          "www-authenticate": `Bearer error="insufficient_scope", scope="${auth.neededScope}", ${metadataParam}`,
        })
      );
    },
  };

  const server = await httpFixture(
    {},
    async (request, response) =>
      (await auth.before?.(request, response)) || routes[request.url.pathname]?.(request, response),
  );
  return Object.assign(server, {
    auth,
    expire: () => access.clear(),
    revoke: () => {
      access.clear();
      refresh.clear();
    },
  });
}

/** Returns an interceptor that adds fields to the provider's JSON responses. `extras` has the fields for each path. */
export const addResponseFields =
  (extras) =>
  ({ url }, response) => {
    const end = response.end.bind(response);
    if (extras[url.pathname])
      response.end = (body) =>
        end(JSON.stringify({ ...JSON.parse(body), ...extras[url.pathname] }));
  };

/** Where the authorization page sends the browser. */
export const fetchRedirectLocation = async (url) =>
  (await fetch(url, { redirect: "manual" })).headers.get("location");

/** Signs in as a user with a browser on this machine would. */
export const signIn = (manager, name) =>
  manager.signIns.signIn(name, {
    signal: new AbortController().signal,
    onAuthorize: (url) => void fetch(url).catch(() => {}),
  });

/** Runs a `login` command, and visits the address that it prints. */
export function login(box, program, args) {
  const child = box.start(process.execPath, [program, ...args]);
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
    const url = /http\S+authorize\S+/.exec(data)?.[0];
    if (url) fetch(url).catch(() => {});
  });
  return new Promise((resolve) => child.on("close", (code) => resolve({ code, output })));
}
