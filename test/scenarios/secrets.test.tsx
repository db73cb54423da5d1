import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { httpFixture, reply } from "../support/http-server.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture, ROOT } from "../support/servers.ts";

test("a resolved value is in no config, history, cache, log, screen or store", async () => {
  const env = { TOKEN: "${TOKEN}", PLAIN: "${PLAIN}", MADE: "!printf can; echo ary-made" };
  using box = sandbox({
    s: fixture(
      {
        stderr: ["using %TOKEN% %PLAIN% %MADE%"],
        instructions: "Your token is %TOKEN%, or %PLAIN%",
      },
      { env },
    ),
  });
  Object.assign(box.env, { TOKEN: "canary", PLAIN: "plain-canary" });
  const entry = /"s": \{[\s\S]*?\n {4}\}/.exec(box.read())[0];
  for (const words of [
    ["add", "other", "--", "x"],
    ["disable", "other"],
    ["remove", "other"],
  ])
    await box.cli(...words);
  expect(box.read()).toContain(entry);

  await using app = await launch(box);
  expect(await app.manager.text("s", "env", { name: "TOKEN" })).toBe("canary");
  await app.manager.call("s", "notify", {
    method: "notifications/message",
    params: { data: "canary" },
  });
  expect(app.manager.readLogLines("s", "stderr")).toEqual(["using ${TOKEN} ${PLAIN} ••••"]);
  expect(app.manager.readLogLines("s", "protocol").join()).toContain("${TOKEN}");
  await app.manager.close();
  // The Calls view has each result as the server gave it.
  const state = JSON.stringify({ ...app.manager.store.getState(), calls: [] }, (_, value) =>
    value instanceof Map ? [...value] : value,
  );
  expect(state + box.readAllFiles("~/.pi")).not.toMatch(/canary|plain-/);
  expect(box.read("~/.pi/agent/mcp.log")).toContain("${TOKEN}");
});

test("secrets are removed from a server's descriptions, but not from inside longer words", async () => {
  const inputSchema = { properties: { key: { default: "canary", description: "Now canary" } } };
  const tools = [{ name: "a", description: "Lists products", inputSchema }];
  const env = { TOKEN: "${TOKEN}", DB: "${DB}", STAGE: "!echo prod" };
  using box = sandbox({ s: fixture({ only: true, tools, instructions: "Uses %DB%" }, { env }) });
  Object.assign(box.env, { TOKEN: "canary", DB: "postgres://app:hunter2pw@db/main" });
  const [tool] = JSON.parse((await box.cli("tools", "--json")).stdout);
  expect(tool.description).toBe("Lists products");
  expect(tool.inputSchema.properties.key).toEqual({ description: "Now ${TOKEN}" });
  expect(box.readAllFiles("~/.pi/agent/mcp-manager/cache")).toContain("Uses ${DB}");
});

test("a very long value is masked too, even when its line is cut", async () => {
  using box = sandbox({
    s: fixture({ stderr: ["Error: bad %CERT%"], exit: 1 }, { env: { CERT: "${BLOB}" } }),
  });
  box.env.BLOB = Array.from({ length: 9000 }, (_, at) => `q${at}/`).join("");
  const { stdout } = await box.cli("list");
  expect(stdout).toContain("Error: bad ${BLOB}");
  expect(stdout).not.toContain("q1/");
});

test("a tool list that holds a resolved secret is not cached", async () => {
  using box = sandbox({
    s: fixture(
      { tools: [{ name: "a", inputSchema: { properties: { key: { enum: ["canary"] } } } }] },
      { env: { TOKEN: "${TOKEN}" } },
    ),
  });
  box.env.TOKEN = "canary";
  await box.cli("list");
  expect(box.exists("~/.pi/agent/mcp-manager/cache")).toBe(false);
});

test("literal secrets are masked on every screen, and in JSON, diffs and logs", async () => {
  using remote = await httpFixture({}, ({ headers, url }, response) =>
    reply(response, 500, `Bad ${headers["x-site"]} at ${url}`),
  );
  const { quarry } = JSON.parse(
    readFileSync(`${ROOT}test/fixtures/config-forms/cursor/literal-secrets.json`, "utf8"),
  ).mcpServers;
  const echo =
    "console.error('Error:', process.env.QUARRY_TOKEN, ...process.argv.slice(1).reverse()); process.exit(1)";
  using box = sandbox();
  const servers = {
    quarry: { ...quarry, command: "node", args: ["-e", echo, "--", ...quarry.args] },
    remote: { url: `${remote.url}?api_key=FAKE-query`, headers: { "X-Site": "FAKE-header" } },
    odd: {
      url: "https://user:FAKE-login@example.com",
      exposure: "nope",
      oauth: { clientSecret: "FAKE-client" },
    },
  };
  box.write(
    box.userFile,
    `{ // "old": {"args": ["--token", "FAKE-comment"], "env": {"KEY": "FAKE-comment"}}\n${JSON.stringify(servers).slice(1)}`,
  );

  let shown = "";
  for (const words of [
    ["list"],
    ["list", "--json"],
    ["doctor"],
    ["doctor", "--json"],
    ["remove", "odd", "--dry-run"],
  ])
    shown += Object.values(await box.cli(...words)).join();
  await using app = await launch(box, { columns: 200, rows: 40 });
  for (const key of [
    "v",
    "escape",
    "down",
    "e",
    "escape",
    "y",
    "l",
    "y",
    "v",
    "v",
    "y",
    "1",
    "down",
    "y",
    "space",
    "4",
    "y",
  ]) {
    await app.press(key);
    shown += app.screen();
  }
  expect(shown).toContain("postgresql://app:••••@db.example.com/main");
  expect(shown + app.terminal.copied.join()).not.toContain("FAKE");
  expect(statSync(box.path("~/.pi/agent/mcp-manager")).mode & 0o777).toBe(0o700);
});
