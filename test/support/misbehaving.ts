import { httpFixture } from "./http-server.ts";
import { startTestManager } from "./manager.ts";
import { sandbox } from "./sandbox.ts";
import { fixture } from "./servers.ts";

export const TRANSPORTS = ["stdio", "http", "legacy SSE", "stateless stdio", "stateless http"];

/** A manager with one misbehaving server, named "s". */
export async function startMisbehavingServer(transport, options = {}, entry = {}, host = {}) {
  const stateless = transport.startsWith("stateless");
  const legacy = transport === "legacy SSE";
  const http = transport.endsWith("stdio")
    ? undefined
    : await httpFixture(structuredClone({ ...options, stateless, legacy }));
  const fields = {
    ...entry,
    ...(stateless && { protocol: "2026-07-28" }),
    ...(legacy && { type: "sse" }),
  };
  const box = sandbox({
    s: http ? { url: http.url, ...fields } : fixture({ ...options, stateless }, fields),
  });
  const manager = await startTestManager(box, host);
  return Object.assign(manager, {
    box,
    stats: async () => JSON.parse(await manager.text("s", "stats")),
    warnings: () => manager.server("s").catalog.warnings,
    async [Symbol.asyncDispose]() {
      await manager.close();
      http?.[Symbol.dispose]();
      box[Symbol.dispose]();
    },
  });
}
