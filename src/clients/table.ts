import type { KnownClient } from "./client.ts";
import { claudeCode } from "./known/claude-code.ts";
import { claudeDesktop } from "./known/claude-desktop.ts";
import { codex } from "./known/codex/client.ts";
import { copilot } from "./known/copilot.ts";
import { cursor } from "./known/cursor.ts";
import { gemini } from "./known/gemini/client.ts";
import { openCode } from "./known/opencode/client.ts";
import { vsCode } from "./known/vscode.ts";
import { windsurf } from "./known/windsurf.ts";
import { zed } from "./known/zed.ts";

/** The clients that we import from and connect to, in the order that they are read and shown. */
export const CLIENTS: KnownClient[] = [
  cursor,
  claudeCode,
  claudeDesktop,
  codex,
  copilot,
  windsurf,
  vsCode,
  gemini,
  openCode,
  zed,
];
