import { expect, test } from "vitest";
import { reply } from "../support/http-server.ts";
import { running } from "../support/manager.ts";
import { protectedServer, signIn } from "../support/oauth.ts";
import { sandbox } from "../support/sandbox.ts";

test("nulls for absent fields cost neither the sign-in nor a refresh", async () => {
  const extras = {
    "/register": { client_secret: null, client_uri: null, redirect_uris: undefined },
    "/token": { scope: null, expires_in: null },
  };
  const before = ({ url }, response) => {
    const end = response.end.bind(response);
    if (extras[url.pathname])
      response.end = (body) =>
        end(JSON.stringify({ ...JSON.parse(body), ...extras[url.pathname] }));
  };
  using server = await protectedServer({ metadata: { scopes_supported: null }, before });
  using box = sandbox({ s: { url: server.url } });
  await using manager = await running(box);
  await signIn(manager, "s");
  server.expire();
  for (const _ of [1, 2, 3]) expect(await manager.text("s", "echo")).toBe("{}");
  expect(server.auth.refreshes).toBe(1);
});

test("a refresh token that an error echoes is masked", async () => {
  using server = await protectedServer();
  using box = sandbox({ s: { url: server.url } });
  await using manager = await running(box);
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
