import { get } from "node:http";
import { expect, test } from "vitest";
import { enableApps } from "../../../src/runtime/apps/listener.ts";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

async function openApp(answers = [], rules = {}, isListed = false) {
  const csp = { connectDomains: ["https://api.example.com", "https://a.com; script-src *", "*"] };
  const tools = [
    { name: "show", _meta: { ui: { resourceUri: "ui://app" } } },
    { name: "for_app", _meta: { ui: { visibility: ["app"] } } },
    { name: "for_model", _meta: { ui: { visibility: ["model"] } } },
  ];
  const resources = [
    {
      uri: "ui://app",
      mimeType: "text/html;profile=mcp-app",
      text: "<p>App</p>",
      ...(isListed ? { listed: { _meta: { ui: { csp } } } } : { _meta: { ui: { csp } } }),
    },
  ];
  const box = sandbox({
    s: fixture({ tools, resources }, { toolExposure: { pid: "hidden" }, ...rules }),
  });
  const app = { asked: [], sent: [], opened: [] };
  const manager = await startTestManager(box, {
    ask: async ({ title }) => {
      app.asked.push(title);
      return { value: answers.shift() };
    },
    openUrl: async (url) => Object.assign(app, { url }),
    hooks: {
      excludesTool: async (_server, tool) => tool === "env",
      runWithHooks: async () => undefined,
    },
    sendMessage: (...message) => app.sent.push(message),
  });
  enableApps(manager);
  const show = () =>
    manager.call("s", "show", { a: 1 }, { onNotice: (text) => app.opened.push(text) });
  await show();
  await expect.poll(() => app.opened).toHaveLength(1);

  return Object.assign(app, {
    manager,
    show,
    request: (method, params, headers) =>
      fetch(`${app.url}request`, {
        method: "POST",
        headers,
        body: JSON.stringify({ method, params }),
      }).then((response) => response.text()),
    async [Symbol.asyncDispose]() {
      await manager.close();
      box[Symbol.dispose]();
    },
  });
}

test("the app has its own origin and its declared CSP, behind a token and a Host check, until the manager closes", async () => {
  await using app = await openApp();
  const { appUrl, args } = await (await fetch(`${app.url}setup`)).json();
  const response = await fetch(appUrl);
  const { origin } = new URL(app.url);
  expect(await response.text()).toBe("<p>App</p>");
  expect(args).toEqual({ a: 1 });
  expect(new URL(appUrl).origin).not.toBe(origin);
  expect(response.headers.get("content-security-policy")).toMatch(
    new RegExp(
      `^default-src 'none'; script-src 'unsafe-inline';.* connect-src https://api.example.com; frame-src 'none';.* frame-ancestors ${origin}$`,
    ),
  );

  const rebound = await new Promise((resolve) =>
    get(app.url, { headers: { host: "rebound.example.com" } }, resolve),
  );
  expect(rebound.resume().statusCode).toBe(403);
  expect((await fetch(`${origin}/setup`)).status).toBe(403);
  expect(
    await app.request("tools/call", { name: "echo" }, { origin: new URL(appUrl).origin }),
  ).toBe("Forbidden");

  await app.manager.close();
  await expect(fetch(app.url)).rejects.toThrow();
});

test("an app calls its server's tools with consent, and never hidden, excluded or model-only ones", async () => {
  await using app = await openApp(["no", "yes", "always"]);
  const callTool = (name) => app.request("tools/call", { name });
  for (const name of ["pid", "env", "for_model"])
    expect(await callTool(name)).toContain("not available");
  expect(await callTool("for_app")).toContain("The user declined");

  for (const _ of [1, 2, 3]) expect(await callTool("for_app")).toContain("for_app got");
  expect(app.asked).toEqual(Array(3).fill('The app of the MCP server "s" wants to call for_app'));
});

test("a tool that needs approval needs it each time that an app calls it", async () => {
  await using app = await openApp(["no", "yes", "no"], { approveTools: ["for_app"] });
  const callTool = () => app.request("tools/call", { name: "for_app" });

  expect(await callTool()).toContain("declined");
  expect(await callTool()).toContain("for_app got");
  expect(await callTool()).toContain("declined");
  expect(app.asked).toEqual(Array(3).fill('Run for_app on the MCP server "s"?'));
});

test("a loop of calls doesn't open a tab for each", async () => {
  await using app = await openApp();

  await Promise.all(Array.from({ length: 15 }, app.show));
  await expect.poll(() => app.opened.length).toBeGreaterThanOrEqual(3);
  expect(
    JSON.parse(await app.manager.text("s", "stats")).requests["resources/read"],
  ).toBeLessThanOrEqual(4);
});

test("an app's messages reach the conversation with consent", async () => {
  await using app = await openApp(["no", "yes"]);

  for (const text of ["refused", "wanted"])
    await app.request("ui/message", { content: [{ type: "text", text }] });
  expect(app.sent).toEqual([["s", "wanted", true]]);
});

test("an app may declare its CSP on the listed resource, and list resources", async () => {
  await using app = await openApp([], {}, true);
  const { appUrl } = await (await fetch(`${app.url}setup`)).json();
  expect((await fetch(appUrl)).headers.get("content-security-policy")).toContain(
    "https://api.example.com",
  );
  expect(JSON.parse(await app.request("resources/list", {})).resources).toMatchObject([
    { uri: "ui://app" },
  ]);
});
