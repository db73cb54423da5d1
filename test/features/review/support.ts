import { fixture } from "../../support/servers.ts";

/** A server that offers whatever `release` last wrote. */
export const upgradable = (more = {}) => fixture({ only: true, releaseFile: "release.json" }, more);

export const release = (box, tools, more = {}) => box.write("~/release.json", { tools, ...more });

export const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });

/** Each tool's access, as a new process that has just connected sees it. */
export async function readAccess(box, server = "db") {
  await box.cli("list", server);
  const rows = JSON.parse((await box.cli("tools", server, "--json")).stdout);

  return Object.fromEntries(rows.map(({ name, access }) => [name, access]));
}
