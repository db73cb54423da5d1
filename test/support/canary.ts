import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "./sandbox.ts";

/** It has no telling shape, so only its place says that it is a secret. */
export const CANARY = "canary-bird";
export const STORE = "~/.pi/agent/mcp-manager/secrets.json";

/** The names of the sandbox's files that hold the text. */
export const filesWith = (box, text = CANARY) =>
  readdirSync(box.root, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile())
    .filter((file) => readFileSync(join(file.parentPath, file.name), "utf8").includes(text))
    .map(({ name }) => name);

export const setKey = (box, server, name, input = CANARY) =>
  box.run(process.execPath, [CLI, "secret", "set", server, name], { input });

/** What the fixture server has in a variable. */
export const variableOf = async (box, server, name) =>
  (await box.cli("call", server, "env", JSON.stringify({ name }))).stdout.trim();
