// Every command that changes config, trust, keys or another client's file.

import { expect } from "vitest";
import * as followUps from "./follow-ups.ts";
import * as setUp from "./set-up.ts";
import { SECOND_LINK, USER_FILE } from "./state.ts";

const MOVE = ["move", "notes", "project"];

/**
 * The harness calls `setUp`, hides a tool as an earlier change, runs the commands in `runFirst`,
 * and then tries `words` with each fault. `input` is the command's stdin.
 *
 * - `followUps` says what undo and redo must do afterwards. By default the command is undoable.
 * - `withInterrupts` adds a Ctrl+C after each operation.
 * - `getsRandomTokens` leaves the tokens' random parts out of the comparison.
 * - `acceptsProject` adds the record of what the user accepted to the comparison.
 * - `checkResult` gets the state after a run with no fault.
 */
export const SCENARIOS = {
  enable: { setUp: setUp.disabledServer, words: ["enable", "notes"] },
  "disable servers in two files": {
    setUp: setUp.serversInTwoFiles,
    words: ["disable", "notes", "mail", "tasks"],
    withInterrupts: true,
  },
  "disable in a new project file": { setUp: setUp.plainServer, words: ["disable", "notes", "-l"] },
  "disable in a file with a second hard link": {
    setUp: setUp.hardLinkedConfig,
    words: ["disable", "notes"],
    checkResult: (state) => expect(state[SECOND_LINK]).toBe(state[USER_FILE]),
  },
  expose: { setUp: setUp.plainServer, words: ["expose", "notes", "direct"] },
  "profile save": { setUp: setUp.plainServer, words: ["profile", "save", "work", "notes"] },
  "profile remove": {
    setUp: setUp.savedProfile,
    words: ["profile", "remove", "work"],
  },
  lock: { setUp: setUp.runningServer, words: ["lock", "notes"] },
  review: {
    setUp: setUp.waitingReview,
    words: ["review", "notes", "--accept"],
    acceptsProject: true,
  },
  "skill allow": {
    setUp: setUp.serverWithSkill,
    words: ["skill", "allow", "docs", "style", "--yes"],
  },
  "skill hide": { setUp: setUp.serverWithSkill, words: ["skill", "hide", "docs", "style"] },
  "skill revoke": { setUp: setUp.allowedSkill, words: ["skill", "revoke", "docs", "style"] },
  ask: { setUp: setUp.plainServer, words: ["ask", "notes", "--writes"] },
  rule: {
    setUp: setUp.disabledServer,
    words: ["rule", "notes", "refuse", "*", "--when", "path glob **/.env*"],
  },

  "add with a key": { words: ["add", "notes", "--env", "API_KEY=first-key", "--", "notes"] },
  "install with a key": { setUp: setUp.serverInRegistry, words: setUp.INSTALL },
  pin: { setUp: setUp.unpinnedServer, words: ["pin", "notes"] },
  update: { setUp: setUp.outdatedServer, words: ["update", "notes", "--yes"] },
  "remove a server with a key": {
    setUp: setUp.storedKey,
    words: ["remove", "notes"],
    withInterrupts: true,
  },
  "move a server with a key": {
    setUp: setUp.storedKey,
    words: MOVE,
    followUps: followUps.undoableWithNothingToRedo,
    withInterrupts: true,
  },
  "move a server to the private file": {
    setUp: setUp.storedKey,
    words: ["move", "notes", "private"],
  },

  "secret set of a new key": {
    setUp: setUp.plainServer,
    words: ["secret", "set", "notes", "API_KEY"],
    input: "first-key",
  },
  "secret set over an old key": {
    setUp: setUp.storedKey,
    words: ["secret", "set", "notes", "API_KEY"],
    input: "second-key",
  },
  "secret reuse": {
    setUp: setUp.keyOfRenamedProject,
    words: ["secret", "reuse", "notes", "API_KEY"],
  },
  "secret move": { setUp: setUp.literalKey, words: ["secret", "move"] },
  "secret remove": {
    setUp: setUp.storedKey,
    words: ["secret", "remove", "notes", "API_KEY"],
    followUps: followUps.irreversible,
  },

  "undo of a move with a key": {
    setUp: setUp.storedKey,
    runFirst: [MOVE],
    words: ["undo"],
    followUps: followUps.afterUndo,
    withInterrupts: true,
  },
  "redo of a move with a key": {
    setUp: setUp.storedKey,
    runFirst: [MOVE, ["undo"]],
    words: ["redo"],
    followUps: followUps.afterRedo,
  },

  "import with a key": { setUp: setUp.serversInCursor, words: ["import", "cursor", "--yes"] },
  "connect --yes": { setUp: setUp.serverInClaudeCode, words: ["connect", "claude-code", "--yes"] },
  "connect --move with a key": {
    setUp: setUp.serverInClaudeCode,
    words: ["connect", "claude-code", "--yes", "--move"],
    withInterrupts: true,
  },
  "connect --remove": {
    setUp: setUp.connectedClaudeCode,
    words: ["connect", "claude-code", "--yes", "--remove"],
  },
  "connect --remove that gives back a server and its rule": {
    setUp: setUp.serverMovedFromClaudeCode,
    words: ["connect", "claude-code", "--yes", "--remove"],
  },

  "trust a project": { setUp: setUp.undecidedProject, words: ["trust"] },
  "trust --revoke": { words: ["trust", "--revoke"], followUps: followUps.irreversible },

  login: {
    setUp: setUp.signedOutServer,
    words: setUp.LOGIN,
    followUps: followUps.outsideHistory,
    getsRandomTokens: true,
  },
  logout: {
    setUp: setUp.signedInServer,
    words: ["logout", "notes"],
    followUps: followUps.outsideHistory,
  },
};
