// Prints the table in docs/performance.md. Name groups to run only those: `npm run bench -- startUp keys`.
import * as features from "./features.ts";
import * as heavy from "./heavy.ts";
import { missedTargets } from "./measure.ts";
import * as inPi from "./pi.ts";
import * as serve from "./serve.ts";
import * as standalone from "./standalone.ts";

const GROUPS = { ...inPi, ...heavy, ...standalone, ...serve, ...features };
const chosen = process.argv.slice(2);

console.log("| Measure | mcp-manager | Against | Ratio | Target |\n|---|---|---|---|---|");

for (const [name, run] of Object.entries(GROUPS))
  if (chosen.length === 0 || chosen.includes(name)) await run();

if (missedTargets.length > 0) {
  console.error(["", "These targets were missed:", ...missedTargets].join("\n"));
  process.exitCode = 1;
}
