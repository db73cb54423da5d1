#!/usr/bin/env node
import module from "node:module";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `mcp-manager needs Node 22.19 or later, and this is ${process.version}. Update Node. In a source checkout, you can instead run \`npm start\`, which uses its own Node.`,
  );
  process.exit(1);
}

// The cache covers only modules that load after this call, which is why the imports below are dynamic.
module.enableCompileCache();

const { main } = await import("../src/hosts/cli/program.ts");
await main(async () => (await import("../components/mounts/terminal.tsx")).mountInTerminal);
