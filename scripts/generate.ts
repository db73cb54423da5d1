import { writeFileSync } from "node:fs";
import { GENERATED } from "./generated.ts";

for (const [path, generate] of Object.entries(GENERATED))
  writeFileSync(new URL(`../${path}`, import.meta.url), generate());
