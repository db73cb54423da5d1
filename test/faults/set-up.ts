// The starting points of the scenarios. One that starts a server returns it, for the harness to stop.

import { linkSync } from "node:fs";
import { STORE } from "../support/canary.ts";
import { createSkill, publishSkills, skillServer } from "../support/extensions.ts";
import { protectedServer } from "../support/oauth.ts";
import {
  createRegistryPackage,
  entry,
  fakeRunner,
  mcpRegistry,
  npmRegistry,
} from "../support/registry.ts";
import { CLI } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";
import { SECOND_LINK, USER_FILE } from "./state.ts";

const REGISTRY_NAME = "com.acme/notes";

export const INSTALL = ["install", REGISTRY_NAME, "--yes", "--set", "NOTES_PIN=first-key"];
export const LOGIN = ["login", "notes", "--timeout", "30"];

const WITH_LITERAL_KEY = { command: "notes", env: { API_KEY: "first-key" } };

export async function mustRun(box, words, input = "") {
  const { code, stderr } = await box.run(process.execPath, [CLI, ...words], { input });

  if (code !== 0) throw new Error(`"${words.join(" ")}" failed in the set-up: ${stderr}`);
}

export function addServers(box, servers, file = USER_FILE) {
  const config = box.exists(file) ? box.json(file) : {};

  box.write(file, { ...config, mcpServers: { ...config.mcpServers, ...servers } });
}

export function plainServer(box) {
  addServers(box, { notes: { command: "notes", env: { API_KEY: "${API_KEY}" } } });
}

export function disabledServer(box) {
  addServers(box, { notes: { command: "notes", enabled: false } });
}

export function runningServer(box) {
  addServers(box, { notes: fixture({ only: true }) });
}

export function serverWithSkill(box) {
  addServers(box, { docs: skillServer() });
  publishSkills(box, { style: createSkill("style") });
}

export async function allowedSkill(box) {
  serverWithSkill(box);
  await mustRun(box, ["skill", "allow", "docs", "style", "--yes"]);
}

export function savedProfile(box) {
  box.write(USER_FILE, { ...box.json(), profiles: { work: ["earlier"] } });
}

export async function waitingReview(box) {
  disabledServer(box);
  await mustRun(box, ["list", "--cached"]);
  addServers(box, { notes: { enabled: true } }, ".pi/mcp.json");
}

export function serversInTwoFiles(box) {
  addServers(box, { notes: { command: "notes" }, mail: { command: "mail" } });
  addServers(box, { tasks: { command: "tasks" } }, ".pi/mcp.json");
}

export function hardLinkedConfig(box) {
  plainServer(box);
  // The change must lie in the file's first half, or a write that stops halfway would do no harm.
  addServers(box, { last: { command: "last", description: "long ".repeat(200) } });
  linkSync(box.userFile, box.path(SECOND_LINK));
}

export function literalKey(box) {
  addServers(box, { notes: WITH_LITERAL_KEY });
}

export async function storedKey(box) {
  plainServer(box);
  await mustRun(box, ["secret", "set", "notes", "API_KEY"], "first-key");
}

export function undecidedProject(box) {
  box.write("~/.pi/agent/trust.json", {});
  addServers(box, { tasks: { command: "tasks" } }, ".pi/mcp.json");
}

export function serversInCursor(box) {
  addServers(box, { notes: WITH_LITERAL_KEY, mail: { command: "mail" } }, "~/.cursor/mcp.json");
}

export function serverInClaudeCode(box) {
  addServers(box, { notes: WITH_LITERAL_KEY }, "~/.claude.json");
}

export async function connectedClaudeCode(box) {
  serverInClaudeCode(box);
  await mustRun(box, ["connect", "claude-code", "--yes"]);
}

export async function serverMovedFromClaudeCode(box) {
  addServers(box, { notes: { command: "notes" } }, "~/.claude.json");
  await mustRun(box, ["connect", "claude-code", "--yes", "--move"]);
  await mustRun(box, ["expose", "notes", "hidden", "drop_*"]);
}

export function unpinnedServer(box) {
  addServers(box, { notes: { command: "npx", args: ["-y", "notes"] } });

  return npmRegistry(box, { notes: { "1.0.0": {} } });
}

function createRelease(version) {
  const environmentVariables = [{ name: "NOTES_PIN", isRequired: true, isSecret: true }];
  const packages = [createRegistryPackage("pypi", "acme-notes", version, { environmentVariables })];

  return entry(REGISTRY_NAME, version, { packages });
}

export async function serverInRegistry(box) {
  const registry = await mcpRegistry([createRelease("1.0.0")]);

  box.write(USER_FILE, { settings: { registry: registry.url }, ...box.json() });
  fakeRunner(box, "uvx", { "acme-notes@1.0.0": {}, "acme-notes@2.0.0": {} });

  return registry;
}

export async function outdatedServer(box) {
  const registry = await serverInRegistry(box);

  await mustRun(box, INSTALL);
  registry.entries.push(createRelease("2.0.0"));

  return registry;
}

export async function signedOutServer(box) {
  const server = await protectedServer();
  const visitAddress = `#!/bin/sh\nexec node -e 'fetch(process.argv[1]).catch(() => {})' "$1"\n`;

  addServers(box, { notes: { url: server.url } });
  box.write(box.env.BROWSER, visitAddress);

  return server;
}

export async function signedInServer(box) {
  const server = await signedOutServer(box);

  await mustRun(box, LOGIN);

  return server;
}

/** The key was stored for a project whose folder has since been renamed to this one. */
export function keyOfRenamedProject(box) {
  const file = `${box.root}/old-name/.pi/mcp.json`;
  const key = { id: "old", file, server: "notes", name: "API_KEY", value: "first-key" };

  addServers(box, { notes: { command: "notes", env: { API_KEY: "${API_KEY}" } } }, ".pi/mcp.json");
  box.write(STORE, { version: 2, keys: [key] });
}
