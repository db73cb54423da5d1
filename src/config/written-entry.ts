import { fingerprint } from "../shared/json.ts";
import { escapeControls } from "../shared/text.ts";
import type { Definition } from "./server.ts";
import { startsServe } from "./starts-serve.ts";
import { listVariableNames } from "./values.ts";

/** Also true for an entry that is invalid, and so has no parsed target. */
export const entryHasCommand = ({ config, raw }: Definition): boolean =>
  config?.target.kind === "stdio" || Boolean(raw.command);

/** Changes whenever the entry does, even if only a secret or the order of its keys has changed. */
export const hashWrittenEntry = ({ raw }: Definition): string => fingerprint(JSON.stringify(raw));

/** The `${NAME}` variables that the user can supply. We fill in `workspaceFolder` ourselves. */
export const listEntryVariables = ({ raw }: Definition): string[] =>
  listVariableNames(raw).filter((name) => name !== "workspaceFolder");

/** Whether the entry leads back to `mcp-manager serve`, by its command or by its address. */
export const leadsToServe = (
  { raw }: Definition,
  isOwnAddress: (url: string) => boolean,
): boolean => startsServe(raw) || isOwnAddress(String(raw.url));

export const printEntry = ({ raw }: Definition): string => escapeControls(JSON.stringify(raw));
