// A running server may change its tools without saying so. This decides which of those changes matter to a call.
import { type ActiveServer, toServerTools } from "../../config/server.ts";
import { createToolRuleFinder } from "../../policy/arguments/reach.ts";
import { usesToolMetadata } from "../../policy/inspect.ts";
import { getCallContract, type IsSameTool, type Tool } from "../../shared/catalog.ts";
import { isObject } from "../../shared/json.ts";
import type { Caller } from "./caller.ts";

// Some servers put the current time in these. Counting that as a change would refuse every call.
const WORDING = ["description", "title", "examples"];
const WORDING_AND_DEFAULTS = [...WORDING, "default"];

/** A parameter may have one of these names too. It stays, since its value is a schema. */
const printContract = (tool: Tool, ignored: string[]): string =>
  JSON.stringify(getCallContract(tool), (key, value: unknown) =>
    ignored.includes(key) && !isObject(value) ? undefined : value,
  );

/** Undefined if no change can matter, because the call is judged by the tool's name alone. */
export function chooseToolComparison(server: ActiveServer, caller: Caller): IsSameTool | undefined {
  const { policy } = server.config;

  if (server.lock) return (known, listed) => known.fingerprint === listed.fingerprint;
  if (!caller.reliesOnReadOnlyMark && !usesToolMetadata(policy)) return undefined;

  const findArgumentRules = createToolRuleFinder(policy, toServerTools(server));

  return (known, listed) => {
    if (known.fingerprint === listed.fingerprint) return true;

    // An argument rule judges the default of an argument that the call leaves out.
    const ignored = findArgumentRules?.(known).length ? WORDING : WORDING_AND_DEFAULTS;

    return printContract(known, ignored) === printContract(listed, ignored);
  };
}
