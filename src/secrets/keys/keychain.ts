// The system's keychain, through its own command. A value never stands on a command line.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { withLock } from "../../shared/files/lock.ts";
import type { Places } from "../../shared/files/places.ts";
import { errorCode, Failure } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";

const SERVICE = "mcp-manager";
/** Long enough to answer a dialog that unlocks it. */
const PATIENCE_MS = 60_000;

interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}
type Run = (args: string[], input?: string) => Promise<Outcome>;

interface Keychain {
  command: string;
  write(run: Run, item: string, label: string, value: string): Promise<Outcome>;
  /** Undefined when it has no such item. */
  read(run: Run, item: string): Promise<string | undefined>;
  erase(run: Run, item: string): Promise<Outcome>;
}

const locked = (): Failure =>
  new Failure("The keychain is locked", "Unlock it, and then try again.");

function failureOf({ stderr }: Outcome): Failure {
  if (/locked|not allowed|dismissed/i.test(stderr)) return locked();
  const next = 'Start it, or remove "settings.secretStore" and enter the key again.';
  return new Failure("The keychain can't be reached", next, { cause: firstLine(stderr) });
}

const attributes = (item: string): string[] => ["service", SERVICE, "item", item];

const SECRET_SERVICE: Keychain = {
  command: "secret-tool",
  write: (run, item, label, value) =>
    run(["store", `--label=${label}`, ...attributes(item)], value),
  async read(run, item) {
    const found = await run(["lookup", ...attributes(item)]);
    if (found.code === 0) return found.stdout;
    if (found.stderr) throw failureOf(found);
    // A locked item and a missing one look the same, but a search still lists the first.
    if ((await run(["search", ...attributes(item)])).stdout) throw locked();
    return undefined;
  },
  erase: (run, item) => run(["clear", ...attributes(item)]),
};

const [NO_SUCH_ITEM, NO_INTERACTION] = [44, 36];

/** It prints some values as hex, and takes commands on stdin only as words, so values go in as base64. */
const MACOS: Keychain = {
  command: "security",
  write: (run, item, _label, value) =>
    run(
      ["-i"],
      `add-generic-password -s ${SERVICE} -a ${item} -w ${Buffer.from(value).toString("base64")}\n`,
    ),
  async read(run, item) {
    const found = await run(["find-generic-password", "-s", SERVICE, "-a", item, "-w"]);
    if (found.code === 0) return Buffer.from(found.stdout, "base64").toString();
    if (found.code === NO_SUCH_ITEM) return undefined;
    throw found.code === NO_INTERACTION ? locked() : failureOf(found);
  },
  erase: (run, item) => run(["delete-generic-password", "-s", SERVICE, "-a", item]),
};

function runner(command: string, { env }: Places, signal: AbortSignal | undefined): Run {
  const options = { env: { ...env, LANGUAGE: "en" }, signal, timeout: PATIENCE_MS };
  return (args, input = "") =>
    new Promise((resolve, reject) => {
      const child = execFile(command, args, options, (error, stdout, stderr) => {
        const code = error ? errorCode(error) : 0;
        if (typeof code === "number") return resolve({ code, stdout, stderr });
        if (code !== "ENOENT") return reject(signal?.aborted ? signal.reason : locked());
        const next = 'Install it, or remove "settings.secretStore" to keep keys in a private file.';
        reject(new Failure(`The keychain needs ${command}, which isn't on PATH`, next));
      });
      child.stdin?.on("error", () => {}).end(input);
    });
}

/** One use at a time, in all processes: lookups that meet a locked keyring together can hang. */
function inTurn<T>(
  places: Places,
  signal: AbortSignal | undefined,
  work: (keychain: Keychain, run: Run) => Promise<T>,
): Promise<T> {
  if (process.platform === "win32")
    throw new Failure("Windows' keychain is not supported", 'Remove "settings.secretStore".');
  const keychain = process.platform === "darwin" ? MACOS : SECRET_SERVICE;
  const run = runner(keychain.command, places, signal);
  return withLock(join(places.dataDir, "keychain"), () => work(keychain, run));
}

export async function lookUp(
  item: string,
  name: string,
  places: Places,
  signal: AbortSignal | undefined,
): Promise<string> {
  const value = await inTurn(places, signal, (keychain, run) => keychain.read(run, item));
  if (value !== undefined) return value;
  throw new Failure(`The key ${name} is missing from the keychain`, "Enter it again.", {
    unsetVariable: name,
  });
}

/** Reads it back, since these commands can cut a long value short and say nothing. */
export function keep(item: string, label: string, value: string, places: Places): Promise<void> {
  return inTurn(places, undefined, async (keychain, run) => {
    const written = await keychain.write(run, item, label, value);
    if (written.code !== 0) throw failureOf(written);
    if ((await keychain.read(run, item)) === value) return;
    await keychain.erase(run, item);
    throw new Failure(
      "The keychain did not keep the whole key",
      'Nothing was stored. Without "settings.secretStore", keys go to a private file, which takes any length.',
    );
  });
}

/** A locked keychain erases nothing and doesn't say so, but the look afterwards does. */
export function erase(item: string, places: Places): Promise<void> {
  return inTurn(places, undefined, async (keychain, run) => {
    const erased = await keychain.erase(run, item);
    if ((await keychain.read(run, item)) !== undefined) throw failureOf(erased);
  });
}

/** Throws when the keychain is locked or out of reach. It is no fault if it has lost the item. */
export async function checkUnlocked(item: string, places: Places): Promise<void> {
  await inTurn(places, undefined, (keychain, run) => keychain.read(run, item));
}
