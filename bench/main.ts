// Prints the table in docs/performance.md. Name groups to run only those: `npm run bench -- startUp keys`.
import * as heavy from "./heavy.ts";
import * as inPi from "./pi.ts";
import * as serve from "./serve.ts";
import * as standalone from "./standalone.ts";

const chosen = process.argv.slice(2);
console.log("| Measure | mcp-manager | Against | Ratio | Target |\n|---|---|---|---|---|");
for (const [name, run] of Object.entries({ ...inPi, ...heavy, ...standalone, ...serve })) {
  if (chosen.length === 0 || chosen.includes(name)) await run();
}
