// Apart from exposure.ts, so that `--help` can show these without loading the rules' code.
import type { Exposure } from "./types.ts";

/** Each fits beside its name and cost in the manager's chooser, at 80 columns. */
export const EXPOSURE_HELP: Record<Exposure, string> = {
  direct: "the tool is described in every model request",
  codemode: "the model calls the tool from a script",
  deferred: "the model loads the tool by searching for it",
  hidden: "the model can't see or call the tool",
};
