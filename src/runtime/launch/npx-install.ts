// Has npx install or upgrade a package, without starting its server.
//
// npm leaves a damaged folder or a lock behind if it is killed. So it runs apart from us, and finishes even if we exit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listNames } from "../../config/launch-guard/folder-files.ts";
import { createTag, hasOwnerEnded } from "../../shared/files/process-tag.ts";
import { readFileStamp } from "../../shared/files/read.ts";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../../shared/files/write.ts";
import type { EndedProcess } from "../connection/stdio.ts";
import { isInstallComplete, isLocked } from "./npx-folder.ts";
import type { NpxPlan } from "./npx-plan.ts";

const POLL_MS = 25;
const LONGEST_INSTALL_MS = 15 * 60_000;
const OUTPUT_BYTES = 16_384;

export interface InstallOptions {
  /** Where we note the installs that are under way. */
  notesFolder: string;
  /** How long npm may take before it begins to change the folder, which is how long its registry may be silent. */
  patienceMs: number;
  /** Stops the wait, and not the install. */
  signal: AbortSignal;
}

export type InstallOutcome =
  | { kind: "done" }
  | { kind: "failed"; npm: EndedProcess }
  | { kind: "no-answer" }
  | { kind: "still-running" };

const readFolderStamp = (folder: string): string =>
  readFileStamp(folder) + readFileStamp(join(folder, "node_modules"));

async function waitForInstall(
  folder: string,
  isOver: () => boolean,
  { patienceMs, signal }: InstallOptions,
): Promise<"over" | "no-answer" | "still-running"> {
  const startedAt = Date.now();
  const stamp = readFolderStamp(folder);
  let hasBegun = false;

  while (!isOver()) {
    hasBegun ||= isLocked(folder) || readFolderStamp(folder) !== stamp;

    if (Date.now() - startedAt > (hasBegun ? LONGEST_INSTALL_MS : patienceMs))
      return hasBegun ? "still-running" : "no-answer";

    await sleep(POLL_MS, undefined, { signal });
  }

  return "over";
}

/** Installs that overlap fail on npm 10, so each leaves an empty file that is named after its folder and its process. */
function listNotes(folder: string, notesFolder: string): string[] {
  return listNames(notesFolder)
    .filter((name) => name.startsWith(`${basename(folder)}.installing-`))
    .map((name) => join(notesFolder, name));
}

/** The note is only a precaution, so the install goes on without it. */
function writeNote(folder: string, notesFolder: string, pid: number): string {
  const note = join(notesFolder, `${basename(folder)}.installing-${createTag(pid)}`);

  try {
    mkdirSync(notesFolder, { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(note, "");
  } catch {}

  return note;
}

/** A pipe would close when we exit, and npm would fail on its next line. This file has no name, so it goes when npm does. */
function openOutputFile(): number {
  const path = join(tmpdir(), `pi-mcp-manager-npm-${createTag()}`);
  const file = openSync(path, "wx+", PRIVATE_FILE);

  rmSync(path);

  return file;
}

function readLastLines(file: number): string[] {
  const start = Math.max(0, fstatSync(file).size - OUTPUT_BYTES);
  const buffer = Buffer.alloc(OUTPUT_BYTES);
  const lines = buffer.toString("utf8", 0, readSync(file, buffer, { position: start })).split("\n");

  // A line that was cut may hold half a secret, which masking would not recognise.
  return lines.slice(start > 0 ? 1 : 0).filter(Boolean);
}

async function runInstall(plan: NpxPlan, options: InstallOptions): Promise<InstallOutcome> {
  const { command, args, cwd } = plan.withOptions([`--package=${plan.spec}`, "--call=:"], false);
  const output = openOutputFile();

  try {
    const npm = spawn(command, args, {
      cwd,
      env: plan.env,
      detached: true,
      stdio: ["ignore", output, output],
    });
    const note = writeNote(plan.folder, options.notesFolder, npm.pid ?? 0);

    npm.once("exit", () => rmSync(note, { force: true }));
    npm.unref();
    await once(npm, "spawn");

    const hasExited = (): boolean => npm.exitCode !== null || npm.signalCode !== null;
    const end = await waitForInstall(plan.folder, hasExited, options);

    // It has written nothing so far. If it went on, it could replace the files of a running server.
    if (end === "no-answer") process.kill(-(npm.pid as number), "SIGKILL");
    if (end !== "over") return { kind: end };
    if (npm.exitCode === 0) return { kind: "done" };

    const exit = { code: npm.exitCode, signal: npm.signalCode };

    return { kind: "failed", npm: { exit, tail: readLastLines(output) } };
  } finally {
    closeSync(output);
  }
}

/** If an install of this package is under way, as after a short run that began one, it waits for that instead. */
export async function installPackage(
  plan: NpxPlan,
  options: InstallOptions,
): Promise<InstallOutcome> {
  const { folder } = plan;
  const isWhole = (): boolean => isInstallComplete(folder) && !isLocked(folder);
  const notes = listNotes(folder, options.notesFolder);

  if (!notes.every(hasOwnerEnded)) {
    const end = await waitForInstall(
      folder,
      () => isWhole() || notes.every(hasOwnerEnded),
      options,
    );

    if (end === "still-running") return { kind: end };
    if (isWhole()) return { kind: "done" };
  }

  for (const note of notes) rmSync(note, { force: true });

  return runInstall(plan, options);
}
