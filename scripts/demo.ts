// Opens the manager on a scratch home. Arguments are passed on: `npm run demo -- list`.
import { spawnSync } from "node:child_process";
import { CLI } from "../test/support/sandbox.ts";
import { createDemoHome } from "./demo-home.ts";

const box = createDemoHome();
const { TERM, NO_COLOR, EDITOR, VISUAL, PATH } = process.env;
const env = {
  ...box.env,
  TERM,
  NO_COLOR,
  EDITOR,
  VISUAL,
  PATH: `${box.env.PATH}:${PATH}`,
  BROWSER: undefined,
};

process.exitCode =
  spawnSync(process.execPath, [CLI, ...process.argv.slice(2)], {
    cwd: box.cwd,
    env,
    stdio: "inherit",
  }).status ?? 1;

box[Symbol.dispose]();
