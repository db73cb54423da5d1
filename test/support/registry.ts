import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { delimiter } from "node:path";
import { pathToFileURL } from "node:url";
import { reply } from "./http-server.ts";
import { sandbox } from "./sandbox.ts";
import { fixture, listen } from "./servers.ts";

export async function startHttpServer(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, "http://localhost");
    requests.push({ url, at: Date.now(), headers: request.headers });
    handle(url, response);
  });
  return {
    url: `http://127.0.0.1:${await listen(server)}`,
    requests,
    [Symbol.dispose]() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const entry = (
  name,
  version = "1.0.0",
  { status = "active", statusMessage, ...more } = {},
) => ({
  server: {
    name,
    version,
    description: "A server",
    packages: [createRegistryPackage("npm", "pkg", version)],
    ...more,
  },
  _meta: { "io.modelcontextprotocol.registry/official": { status, statusMessage } },
});

export const createRegistryPackage = (registryType, identifier, version, more = {}) => ({
  registryType,
  identifier,
  version,
  transport: { type: "stdio" },
  ...more,
});

/**
 * Serves `entries` through the MCP Registry's API. The last entry with a name is that server's latest version.
 * A test can set `intercept` to answer a request first.
 */
export async function mcpRegistry(entries = [], { pageSize = 100 } = {}) {
  const isDeleted = ({ _meta }) => Object.values(_meta)[0].status === "deleted";
  const registry = await startHttpServer(async (url, response) => {
    if (await registry.intercept?.(response, url)) return;
    const query = Object.fromEntries(url.searchParams);
    const latest = [...new Map(entries.map((item) => [item.server.name, item])).values()];
    const [, name, version] =
      /^\/v0\.1\/servers\/([^/]+)\/versions\/([^/]+)$/
        .exec(url.pathname)
        ?.map(decodeURIComponent) ?? [];
    if (name) {
      const found = (version === "latest" ? latest : entries).find(
        ({ server }) => server.name === name && [server.version, "latest"].includes(version),
      );
      const isShown = found && (!isDeleted(found) || query.include_deleted === "true");
      return reply(response, isShown ? 200 : 404, isShown ? found : { error: "Server not found" });
    }

    if (url.pathname !== "/v0.1/servers") return reply(response, 404);
    if (query.search.length < 3 || Number(query.limit) > 100) return reply(response, 422);
    // Some copies of the API list deleted entries too.
    const all = (query.version === "latest" ? latest : entries)
      .filter(({ server }) => server.name.toLowerCase().includes(query.search))
      .sort((a, b) => (a.server.name < b.server.name ? -1 : 1));
    const from = Number(query.cursor?.replace("after &", "") ?? 0);
    const servers = all.slice(from, from + Math.min(pageSize, Number(query.limit ?? 30)));
    const to = from + servers.length;
    reply(response, 200, {
      servers,
      metadata: { count: servers.length, nextCursor: to < all.length ? `after &${to}` : null },
    });
  });
  return Object.assign(registry, {
    entries,
    searches: () => registry.requests.map(({ url }) => url.searchParams.get("search")),
  });
}

/** The source of a program that logs its arguments to ~/ran, and then runs the fixture server with these options.
 * With `--keeps-data`, it counts its starts in a file in its own folder, and gives the count in STARTS. */
const createProgramSource = (options) => `#!/usr/bin/env node
require("node:fs").appendFileSync(process.env.HOME + "/ran", JSON.stringify(process.argv.slice(2)) + "\\n");
if (process.argv.includes("--keeps-data")) {
  const path = require("node:path").join(__dirname, "starts.txt");
  require("node:fs").appendFileSync(path, "x");
  process.env.STARTS = require("node:fs").readFileSync(path, "utf8");
}
process.argv[2] = JSON.stringify(${options});
import(${JSON.stringify(pathToFileURL(fixture().args[0]))});
`;

/** Installs a fake `uvx` or `docker` that runs the fixture server. `servers` maps an argument to the options to use. */
export function fakeRunner(box, name, servers) {
  const options = `process.argv.map((word) => (${JSON.stringify(servers)})[word]).find(Boolean) ?? { exit: 1 }`;
  box.write(`~/bin/${name}`, createProgramSource(options), { mode: 0o755 });
  box.env.PATH = box.path("~/bin") + delimiter + box.env.PATH;
}

/** An npm registry for the real npm. `packages` gives the fixture's options for each version, oldest first.
 * `dates` and `deprecated` are by version. */
export async function npmRegistry(
  box,
  packages,
  { tags = {}, isDefault = true, dates = {}, deprecated = {} } = {},
) {
  const tarballs = new Map();
  const publishVersion = (name, version) => {
    const path = `/${name}/-/${version}.tgz`;
    const manifest = { name, version, bin: { [name.split("/").at(-1)]: "main.cjs" } };
    if (!tarballs.has(path)) {
      box.write("~/packing/package/package.json", manifest);
      box.write(
        "~/packing/package/main.cjs",
        createProgramSource(JSON.stringify(packages[name][version])),
      );
      tarballs.set(
        path,
        execFileSync("tar", ["czf", "-", "package"], { cwd: box.path("~/packing") }),
      );
    }
    const shasum = createHash("sha1").update(tarballs.get(path)).digest("hex");
    const integrity = `sha512-${createHash("sha512").update(tarballs.get(path)).digest("base64")}`;

    return {
      ...manifest,
      deprecated: deprecated[version],
      dist: { tarball: registry.url + path, shasum, integrity },
    };
  };

  let held = { isHeld: () => false };
  const registry = await startHttpServer(async (url, response) => {
    const { pathname } = url;
    if (held.isHeld(url)) await held.promise;
    if (tarballs.has(pathname)) return response.end(tarballs.get(pathname));
    const name = decodeURIComponent(pathname.slice(1));
    if (!packages[name]) return reply(response, 404, {});
    const versions = Object.keys(packages[name]);
    reply(response, 200, {
      name,
      time: Object.fromEntries(
        versions.map((version) => [version, dates[version] ?? "2020-01-01T00:00:00.000Z"]),
      ),
      "dist-tags": { latest: versions.at(-1), ...tags },
      versions: Object.fromEntries(
        versions.map((version) => [version, publishVersion(name, version)]),
      ),
    });
  });

  /** Leaves these requests unanswered, until the function that it returns is called. */
  registry.hold = (isHeld) => {
    held = { ...Promise.withResolvers(), isHeld };

    return held.resolve;
  };

  if (isDefault)
    box.write("~/.npmrc", `registry=${registry.url}\naudit=false\nupdate-notifier=false\n`);
  box.env.PATH += delimiter + process.env.PATH;
  return registry;
}

/** A sandbox whose settings name a registry with these entries. */
export async function withRegistry(entries, options = undefined) {
  const registry = await mcpRegistry(entries, options);
  const box = sandbox({}, { settings: { registry: registry.url } });
  const dispose = () => {
    box[Symbol.dispose]();
    registry[Symbol.dispose]();
  };
  return { box, registry, [Symbol.dispose]: dispose };
}
