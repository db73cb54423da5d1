#!/usr/bin/env node
import module from "node:module";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `mcp-manager needs Node 22.19 or later, and this is ${process.version}. In a checkout, \`npm start\` brings its own.`,
  );
  process.exit(1);
}
// It covers only what is imported after it, so everything is.
module.enableCompileCache();

const { main } = await import("../src/hosts/cli/program.ts");
await main(async () => (await import("../components/mounts/terminal.tsx")).mountInTerminal);
