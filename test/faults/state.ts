// What a command must change wholly or not at all: the user's files, and the keys in use.
import { findAcceptedPath } from "../../src/config/review/accepted-project.ts";
import { editTargets } from "../../src/config/sources.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { STORE } from "../support/canary.ts";
import { maskRandomParts } from "./disk.ts";

export const USER_FILE = "~/.pi/agent/mcp.json";
export const SECOND_LINK = "~/linked-mcp.json";

const SIGN_INS = "~/.pi/agent/mcp-auth.json";

const FILES = [
  USER_FILE,
  SECOND_LINK,
  ".pi/mcp.json",
  ".mcp.json",
  "~/.claude.json",
  "~/.claude/settings.json",
  "~/.cursor/mcp.json",
  "~/.pi/agent/trust.json",
  "~/.pi/agent/mcp.lock.json",
  "~/.pi/agent/mcp-manager/skills.json",
  SIGN_INS,
];

function readKeysInUse(box) {
  if (!box.exists(STORE)) return "";

  try {
    return box
      .json(STORE)
      .keys.filter(({ expires }) => !expires)
      .map(({ file, server, name, origin, value }) => [file, server, name, origin, value].join(" "))
      .sort()
      .join("\n");
  } catch {
    return `damaged: ${box.read(STORE)}`;
  }
}

/** The text of each part of the state. A file that doesn't exist is undefined. */
export function readState(box, { getsRandomTokens, acceptsProject }) {
  const places = findPlaces(box.cwd, box.env);
  const privateFile = editTargets(places).private.path;
  const state = {
    "keys in use": readKeysInUse(box),
    "the private file": box.exists(privateFile) ? box.read(privateFile) : undefined,
    // Any first start in a project writes this file too, so it counts only where the command is about it.
    "the accepted entries": acceptsProject ? box.read(findAcceptedPath(places)) : undefined,
  };

  for (const file of FILES) state[file] = box.exists(file) ? box.read(file) : undefined;

  if (getsRandomTokens && state[SIGN_INS]) state[SIGN_INS] = maskRandomParts(state[SIGN_INS]);

  return state;
}

export function findDifferences(state, other) {
  return Object.keys(state).filter((part) => state[part] !== other[part]);
}

/** How much of the command's change a state has: "all", "none" or "part". */
export function measureEffect(state, { before, after }) {
  if (findDifferences(state, before).length === 0) return "none";
  if (findDifferences(state, after).length === 0) return "all";

  return "part";
}

/** For example: ".mcp.json is new, keys in use is old". */
export function describeMix(state, { before, after }) {
  const parts = new Set([...findDifferences(state, before), ...findDifferences(state, after)]);

  const describePart = (part) => {
    if (state[part] === before[part]) return `${part} is old`;
    if (state[part] === after[part]) return `${part} is new`;

    return `${part} is neither old nor new`;
  };

  return [...parts].map(describePart).join(", ");
}
