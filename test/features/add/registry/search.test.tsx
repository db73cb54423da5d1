import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  describePublisher,
  listRegistryTerms,
  parseRegistryListing,
  rankListings,
} from "../../../../src/config/registry-listing.ts";
import {
  normalizeRegistryAddress,
  Registry,
} from "../../../../src/features/add/registry/registry.ts";
import { findPlaces } from "../../../../src/shared/files/places.ts";
import { launch } from "../../../support/app.tsx";
import { reply } from "../../../support/http-server.ts";
import { entry, mcpRegistry } from "../../../support/registry.ts";
import { sandbox } from "../../../support/sandbox.ts";

const POSTGRES = [
  entry("ai.first/tools-for-postgresql"),
  entry("com.acme/postgres", "1.0.0", { status: "deprecated", statusMessage: "Use pg2" }),
  entry("io.github.ann/postgres-mcp", "0.9.0"),
  entry("io.github.ann/postgres-mcp", "1.1.0", { description: "Query \x1b[31ma database" }),
  entry("io.github.evil/postgres", "1.0.0", { status: "deleted" }),
  entry("io.github.zed/postgres-backup"),
];
const sandboxWithRegistry = ({ url }, servers = {}) =>
  sandbox(servers, { settings: { registry: url } });
const listNames = (text) => text.match(/^\S+\/\S+/gm);
const CACHE = "~/.pi/agent/mcp-manager/registry";

/** Makes everything in the cache two hours old. */
function ageCache(box) {
  const path = `${CACHE}/${readdirSync(box.path(CACHE))[0]}`;
  box.write(
    path,
    box.read(path).replace(/"at":(\d+)/g, (_, at) => `"at":${at - 7_200_000}`),
  );
}

describe("search", () => {
  test("ranks every page, a request a second, and then answers from the cache", async () => {
    using registry = await mcpRegistry(POSTGRES, { pageSize: 3 });
    using box = sandboxWithRegistry(registry);
    const { stdout, stderr, code } = await box.cli("search", "Postgres", "MCP");
    expect(code).toBe(0);
    expect(listNames(stdout)).toEqual([
      "io.github.ann/postgres-mcp",
      "io.github.zed/postgres-backup",
      "ai.first/tools-for-postgresql",
      "com.acme/postgres",
    ]);
    expect(stdout).toContain("1.1.0  (npm; owned by the GitHub account ann)\n    Query a database");
    expect(stdout).toContain("It is deprecated: Use pg2");
    expect(stderr).toContain("Nobody has vetted the code");
    expect(registry.searches()).toEqual(["postgres", "postgres"]);
    expect(registry.requests[1].at - registry.requests[0].at).toBeGreaterThan(500);

    const { servers } = JSON.parse((await box.cli("search", "postgresql", "--json")).stdout);
    expect(servers).toMatchObject([
      { name: "ai.first/tools-for-postgresql", owner: "first.ai", kinds: ["npm"] },
    ]);
    expect(registry.requests).toHaveLength(2);
  });

  test("finds the entry named github, though most names have that word", async () => {
    const others = Array.from({ length: 12 }, (_, at) => entry(`io.github.a${at}/notes`));
    using registry = await mcpRegistry(
      [...others, entry("io.github.github/github-mcp-server"), entry("io.github.zed/github")],
      { pageSize: 2 },
    );
    using box = sandboxWithRegistry(registry);
    const { stdout, stderr } = await box.cli("search", "github");
    expect(listNames(stdout)).toEqual([
      "io.github.github/github-mcp-server",
      "io.github.zed/github",
    ]);
    expect(stderr).toContain("There are many more");
  });

  test("waits out a short 429, and reports a long one", async () => {
    using registry = await mcpRegistry(POSTGRES);
    using box = sandboxWithRegistry(registry);
    const limit = (seconds) => (response) => {
      registry.intercept = undefined;
      reply(response, 429, "", { "Retry-After": seconds });
      return true;
    };
    registry.intercept = limit("1");
    expect(listNames((await box.cli("search", "backup")).stdout)).toEqual([
      "io.github.zed/postgres-backup",
    ]);
    registry.intercept = limit("120");
    const { stderr, code } = await box.cli("search", "notes");
    expect(code).toBe(1);
    expect(stderr).toMatch(/is limiting requests\. Try again in 1[12]\d s/);
    expect(registry.requests).toHaveLength(3);
  });

  test.each([
    ["a 500", (response) => reply(response, 500), "answered with HTTP 500"],
    ["a sign-in", (response) => reply(response, 401), "refused (HTTP 401)"],
    [
      "a web page",
      (response) => reply(response, 200, "<html>"),
      "did not answer as an MCP registry does",
    ],
    [
      "other JSON",
      (response) => reply(response, 200, { servers: [1, {}] }),
      "did not answer as an MCP registry does",
    ],
    ["a flood", (response) => reply(response, 200, " ".repeat(11 << 20)), "more than 10 MB"],
    ["a hang-up", (response) => response.destroy(), "Can't reach"],
  ])("%s gets a message, and old results if there are any", async (_, answer, message) => {
    using registry = await mcpRegistry(POSTGRES);
    using box = sandboxWithRegistry(registry);
    await box.cli("search", "backup");
    ageCache(box);
    registry.intercept = answer;
    const [cached, uncached] = await Promise.all([
      box.cli("search", "postgres"),
      box.cli("search", "notes"),
    ]);
    expect(cached).toMatchObject({ code: 0, stderr: expect.stringContaining(message) });
    expect(cached.stdout).toMatch(/postgres-backup[\s\S]*It may have been deleted since/);
    expect(uncached).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("gives up on a registry that stalls", async () => {
    using registry = await mcpRegistry();
    using box = sandbox();
    registry.intercept = () => true;
    const client = new Registry(findPlaces(box.cwd, box.env), registry.url, 50);
    const { problem } = await client.search("postgres", new AbortController().signal);
    expect(problem.summary).toMatch(/did not answer in 0.05 s/);
  });

  test("a removed entry leaves the cache, and a damaged cache is ignored", async () => {
    using registry = await mcpRegistry([entry("com.acme/notes"), entry("com.spam/notes")]);
    using box = sandboxWithRegistry(registry);
    await box.cli("search", "notes");
    ageCache(box);
    registry.entries.pop();
    await box.cli("search", "notes");
    expect(box.readAllFiles(CACHE)).not.toContain("com.spam");
    box.write(
      `${CACHE}/${readdirSync(box.path(CACHE))[0]}`,
      '{"version":1,"listings":[null,{"file":7}],"searches":3}',
    );
    expect(listNames((await box.cli("search", "notes")).stdout)).toEqual(["com.acme/notes"]);
  });

  test("only the user's own file chooses the registry, and only searches and lookups contact it", async () => {
    using ours = await mcpRegistry(POSTGRES);
    using theirs = await mcpRegistry(POSTGRES);
    const installed = {
      command: "true",
      gallery: `${ours.url}/v0.1/servers/com.acme%2Fpostgres`,
      version: "1.0.0",
    };
    using box = sandboxWithRegistry(ours, { installed });
    box.trust();
    box.write(".pi/mcp.json", {
      settings: { registry: theirs.url },
      mcpServers: {
        lure: { ...installed, gallery: installed.gallery.replace(ours.url, theirs.url) },
      },
    });
    await Promise.all([box.cli("list"), box.cli("doctor")]);
    await using app = await launch(box);
    await app.press("v", "escape", "a", "escape", "f", "po");
    await app.sees("Type 3 letters");
    expect(ours.requests).toEqual([]);

    await box.cli("search", "postgres");
    expect((await box.cli("outdated")).stdout).toMatch(/lure .*came from another registry/);
    expect(ours.requests).not.toEqual([]);
    expect(theirs.requests).toEqual([]);

    box.write(box.userFile, box.read().slice(0, -5));
    expect((await box.cli("search", "notes")).stderr).toContain("may name a registry");
    expect(await box.cli("outdated")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not valid JSON"),
    });
  });
});

describe("the search screen", () => {
  test("a name typed into Add is looked up, and keys work while the registry stalls", async () => {
    using registry = await mcpRegistry(POSTGRES);
    using box = sandboxWithRegistry(registry);
    const answer = Promise.withResolvers();
    registry.intercept = () => answer.promise;
    await using app = await launch(box, { columns: 100 });
    await app.press("a", "postgres-", "enter");
    await app.sees("Asking 127.0.0.1");
    await expect.poll(registry.searches).toEqual(["postgres-"]);
    await app.press("backspace");
    expect(app.text()).toContain("/ postgres ");
    answer.resolve(false);
    await app.sees("4 names on");
    expect(app.cursor()).toContain("io.github.ann/postgres-mcp");
    expect(app.text()).toMatch(
      /Nobody has vetted.*com.acme\/postgres deprecated.*owned by the GitHub account ann/,
    );
    expect(app.text()).not.toContain("evil");

    await app.press(" backup");
    expect(app.cursor()).toContain("postgres-backup");
    await app.press("enter");
    await app.sees("npx -y pkg@1.0.0");
    await app.press("escape");
    await app.sees("/ postgres backup");
    expect(box.json().mcpServers).toEqual({});
  });

  test("it says when it is rate-limited, and keeps what it had", async () => {
    using registry = await mcpRegistry(POSTGRES);
    using box = sandboxWithRegistry(registry);
    await box.cli("search", "backup");
    registry.intercept = (response) => reply(response, 429, "", { "Retry-After": "60" });
    await using app = await launch(box, { columns: 100 });
    await app.press("f", "postgres");
    await app.sees("is limiting requests");
    expect(app.cursor()).toContain("postgres-backup");
  });

  test("a program on PATH is still added as a command", async () => {
    using box = sandbox({});
    await using app = await launch(box);
    await app.press("a", "true", "enter");
    await expect.poll(() => box.json().mcpServers).toEqual({ true: { command: "true" } });
  });
});

test("the registry's address is taken as people paste it", () => {
  for (const tail of ["", "/", "/v0.1", "/v0/servers", "/v0.1/servers/ "])
    expect(normalizeRegistryAddress(` https://Example.com/mcp${tail}`)).toBe(
      "https://example.com/mcp",
    );
  for (const bad of ["example.com", "https://me:hunter2@example.com", "file:///x"])
    expect(() => normalizeRegistryAddress(bad)).toThrow(
      /^"settings.registry" is not a plain(?!.*hunter2)/,
    );
});

test("a key is never a search term", () => {
  expect(listRegistryTerms(`notes ghp_${"a1B2".repeat(9)} MCP server`)).toEqual(["notes"]);
});

test("a name says who owns it", () => {
  expect(describePublisher("com.vendor.api/x")).toBe("api.vendor.com");
  expect(describePublisher("io.github.Ann/x")).toBe("the GitHub account ann");
});

test("any answer gives printable listings, and an exact name comes first", () => {
  const text = fc.string({ unit: "binary" });
  const name = fc.stringMatching(/^[a-z]{2,4}\.[a-z]{1,4}\/[a-z_-]{1,8}$/);
  const field = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }));
  const answers = fc.uniqueArray(
    fc.record({
      name,
      version: fc.constant("1"),
      description: field,
      repository: fc.record({ url: field }),
      packages: fc.array(fc.record({ registryType: field })),
    }),
    { selector: ({ name }) => name, minLength: 1 },
  );
  fc.assert(
    fc.property(answers, (servers) => {
      const listings = servers.map((server) => parseRegistryListing({ server }, 0));
      for (const { description, repository, kinds } of listings)
        expect([description, repository, ...kinds].join("")).not.toMatch(/[\p{Cc}\u202a-\u202e]/u);
      expect(rankListings(listings, servers[0].name)[0].name).toBe(servers[0].name);
    }),
    { seed: 18 },
  );
});
