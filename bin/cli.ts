#!/usr/bin/env node
import module from "node:module";
import { loadChunk } from "./chunk-loader.ts";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `mcp-manager needs Node 22.19 or later, and this is ${process.version}. Update Node. In a source checkout, you can instead run \`npm start\`, which uses its own Node.`,
  );
  process.exit(1);
}

module.enableCompileCache();

const [command = ""] = process.argv.slice(2);

await loadChunk<typeof import("./run.ts")>("./run.chunk.js", command).run();
