import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "./sandbox.ts";

/** A secret that doesn't look like one, so the product can recognise it only by the field that holds it. */
export const CANARY = "canary-bird";
export const STORE = "~/.pi/agent/mcp-manager/secrets.json";

/** The names of the sandbox's files that hold the text. */
export const findFilesContaining = (box, text = CANARY) =>
  readdirSync(box.root, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile())
    .filter((file) => readFileSync(join(file.parentPath, file.name), "utf8").includes(text))
    .map(({ name }) => name);

export const setKey = (box, server, name, input = CANARY) =>
  box.run(process.execPath, [CLI, "secret", "set", server, name], { input });

/** Returns the value of an environment variable, as the fixture server sees it. */
export const readServerVariable = async (box, server, name) =>
  (await box.cli("call", server, "env", JSON.stringify({ name }))).stdout.trim();
