// Uses the system's keychain through its own program. A value is never put on a command line, where `ps` would show it.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { withLock } from "../../shared/files/lock.ts";
import type { Places } from "../../shared/files/places.ts";
import { errorCode, Failure } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";

const SERVICE = "mcp-manager";

/** Long enough to answer the dialog that unlocks the keychain. */
const TIMEOUT_MS = 60_000;

interface CommandResult {
  code: number;
  stdout: string;
  stderr: string;
}

type Run = (args: string[], input?: string) => Promise<CommandResult>;

interface Keychain {
  command: string;
  write(run: Run, item: string, label: string, value: string): Promise<CommandResult>;
  /** Undefined when it has no such item. */
  read(run: Run, item: string): Promise<string | undefined>;
  erase(run: Run, item: string): Promise<CommandResult>;
}

const createLockedFailure = (): Failure =>
  new Failure("The keychain is locked", "Unlock it, and then try again.");

function explainFailure({ stderr }: CommandResult): Failure {
  if (/locked|not allowed|dismissed/i.test(stderr)) return createLockedFailure();

  const next = 'Start it, or remove "settings.secretStore" and enter the key again.';

  return new Failure("The keychain can't be reached", next, { cause: firstLine(stderr) });
}

const listAttributes = (item: string): string[] => ["service", SERVICE, "item", item];

const SECRET_SERVICE: Keychain = {
  command: "secret-tool",
  write: (run, item, label, value) =>
    run(["store", `--label=${label}`, ...listAttributes(item)], value),
  async read(run, item) {
    const found = await run(["lookup", ...listAttributes(item)]);
    if (found.code === 0) return found.stdout;
    if (found.stderr) throw explainFailure(found);

    // A lookup fails the same way for a locked item and a missing one, but a search lists the locked item.
    const listed = await run(["search", ...listAttributes(item)]);
    if (listed.stdout) throw createLockedFailure();

    return undefined;
  },
  erase: (run, item) => run(["clear", ...listAttributes(item)]),
};

/** Exit codes of macOS's `security`. */
const NO_SUCH_ITEM = 44;
const NO_INTERACTION = 36;

/** Values are stored as base64, because `security` prints some text as hex and splits its input into words. */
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

    throw found.code === NO_INTERACTION ? createLockedFailure() : explainFailure(found);
  },
  erase: (run, item) => run(["delete-generic-password", "-s", SERVICE, "-a", item]),
};

function createRunner(command: string, { env }: Places, signal: AbortSignal | undefined): Run {
  const options = { env: { ...env, LANGUAGE: "en" }, signal, timeout: TIMEOUT_MS };

  return (args, input = "") =>
    new Promise((resolve, reject) => {
      const child = execFile(command, args, options, (error, stdout, stderr) => {
        const code = error ? errorCode(error) : 0;
        if (typeof code === "number") return resolve({ code, stdout, stderr });
        if (code !== "ENOENT" && signal?.aborted) return reject(signal.reason);

        // The program timed out, most likely on a dialog that nobody answered.
        if (code !== "ENOENT") return reject(createLockedFailure());

        const next = 'Install it, or remove "settings.secretStore" to keep keys in a private file.';
        reject(new Failure(`The keychain needs ${command}, which isn't on PATH`, next));
      });

      child.stdin?.on("error", () => {}).end(input);
    });
}

/** Only one process uses the keychain at a time, because parallel lookups in a locked keyring can hang. */
function withKeychain<T>(
  places: Places,
  signal: AbortSignal | undefined,
  work: (keychain: Keychain, run: Run) => Promise<T>,
): Promise<T> {
  if (process.platform === "win32")
    throw new Failure(
      "Windows' keychain is not supported",
      'Remove "settings.secretStore" to keep keys in a private file.',
    );

  const keychain = process.platform === "darwin" ? MACOS : SECRET_SERVICE;
  const run = createRunner(keychain.command, places, signal);

  return withLock(join(places.dataDir, "keychain"), () => work(keychain, run));
}

export async function readItem(
  item: string,
  name: string,
  places: Places,
  signal: AbortSignal | undefined,
): Promise<string> {
  const value = await withKeychain(places, signal, (keychain, run) => keychain.read(run, item));
  if (value !== undefined) return value;

  throw new Failure(
    `The key ${name} is missing from the keychain`,
    `Enter it again with \`mcp-manager secret set SERVER ${name}\`.`,
    {
      unsetVariable: name,
    },
  );
}

/** Reads the value back, because these programs can truncate a long value without an error. */
export function writeItem(
  item: string,
  label: string,
  value: string,
  places: Places,
): Promise<void> {
  return withKeychain(places, undefined, async (keychain, run) => {
    const written = await keychain.write(run, item, label, value);
    if (written.code !== 0) throw explainFailure(written);

    if ((await keychain.read(run, item)) === value) return;

    await keychain.erase(run, item);

    throw new Failure(
      "The keychain did not keep the whole key",
      'Nothing was stored. Without "settings.secretStore", keys go to a private file, which takes any length.',
    );
  });
}

/** Reads the item afterwards, because a locked keychain erases nothing and reports no error. */
export function eraseItem(item: string, places: Places): Promise<void> {
  return withKeychain(places, undefined, async (keychain, run) => {
    const erased = await keychain.erase(run, item);
    if ((await keychain.read(run, item)) !== undefined) throw explainFailure(erased);
  });
}

/** Throws when the keychain is locked or can't be reached. A missing item is not an error. */
export async function checkUnlocked(item: string, places: Places): Promise<void> {
  await withKeychain(places, undefined, (keychain, run) => keychain.read(run, item));
}
