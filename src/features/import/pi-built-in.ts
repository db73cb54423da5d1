// Turns off Pi's own MCP support, in Pi's settings.

import type { ChangeSet } from "../../changes/change-set.ts";
import { BUILT_IN_OFF } from "../../config/pi-built-in.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import { piSettingsPath } from "../../config/trust.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readText } from "../../shared/files/read.ts";
import { arrayOr } from "../../shared/json.ts";

const readExtensions = (text: string | undefined, path: string): unknown[] =>
  arrayOr(parseDocument(text ?? "", path).value.extensions);

/** We replace Pi's built-in either way, but Pi warns at every start until it is turned off. */
export function isPiBuiltInOn({ places }: ConfigContext): boolean {
  const path = piSettingsPath(places);

  return !readExtensions(readText(path), path).includes(BUILT_IN_OFF);
}

export function planPiBuiltInOff({ places }: ConfigContext): ChangeSet {
  const path = piSettingsPath(places);

  const editText = (text: string | undefined): string => {
    const otherExtensions = readExtensions(text, path).filter(
      (item) => item !== BUILT_IN_OFF && item !== "+builtin:mcp",
    );

    return applyPatches(
      text ?? "",
      [{ path: ["extensions"], value: [...otherExtensions, BUILT_IN_OFF] }],
      path,
    );
  };
  const describe = (): string[] => [`+"${BUILT_IN_OFF}"`];

  return [
    {
      summary: "Turned off Pi's built-in MCP support",
      files: [{ file: { kind: "pi", path, describe }, editText }],
    },
  ];
}
