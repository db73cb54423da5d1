// Loads the chunks of the bundle, and keeps the code that V8 compiled for them between runs.
//
// Node's own compile cache is saved before a module runs, so it lacks every function that V8 compiles on its first call.
// Compiling those is a quarter of a short command's time. This cache is saved after the code has run.
import nodeModule from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Script } from "node:vm";
import { getOrCreate } from "../src/shared/get-or-create.ts";
import { describeProblem, errorCode, FILES_CHANGED } from "../src/shared/problem.ts";

// An `import` of these would also load their lazy parts, such as `fs.promises`.
const require = nodeModule.createRequire(import.meta.url);
const fs: typeof import("node:fs") = require("node:fs");
const vm: typeof import("node:vm") = require("node:vm");
const zlib: typeof import("node:zlib") = require("node:zlib");

/** A later run may use more of the code than the first did, so a cache is saved again at this age. */
const REFRESH_MS = 60 * 60 * 1000;

/** V8 drops the code of functions that haven't run lately, so a long run saves early. */
const SAVE_AFTER_MS = 2000;

/** Each use saves a cache again, so one of this age is from an old version or a rare command. */
const UNUSED_MS = 7 * 24 * 60 * 60 * 1000;

const FILE_PREFIX = "mcp-manager-";
const CHECKSUM_BYTES = 4;

interface SavedCode {
  code: Buffer;
  isFresh: boolean;
}

/** V8 checks only the length of the source, and crashes on damaged code. So we check the source and the code ourselves. */
const computeChecksum = (source: Buffer, code: Buffer): number =>
  zlib.crc32(code, zlib.crc32(source));

function readSavedCode(path: string, source: Buffer): SavedCode | undefined {
  let descriptor: number | undefined;

  try {
    descriptor = fs.openSync(path, "r");

    // The cache is in the temporary folder, where another user could have put a file.
    const { uid, mtimeMs } = fs.fstatSync(descriptor);
    if (uid !== (process.getuid?.() ?? uid)) return undefined;

    const saved = fs.readFileSync(descriptor);
    const code = saved.subarray(CHECKSUM_BYTES);
    if (saved.readUInt32LE() !== computeChecksum(source, code)) return undefined;

    return { code, isFresh: Date.now() - mtimeMs < REFRESH_MS };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** A failed or interrupted write leaves a wrong checksum, so the next run compiles the chunk again. */
function saveCode(path: string, source: Buffer, script: Script): void {
  try {
    const code = script.createCachedData();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32LE(computeChecksum(source, code));

    // Creating the file anew means that we never write through a link.
    fs.rmSync(path, { force: true });
    fs.writeFileSync(path, Buffer.concat([checksum, code]), { flag: "wx", mode: 0o600 });
  } catch {
    // The cache only saves time.
  }
}

function deleteUnusedCode(folder: string): void {
  try {
    for (const name of fs.readdirSync(folder).filter((file) => file.startsWith(FILE_PREFIX))) {
      const path = join(folder, name);

      if (Date.now() - fs.lstatSync(path).mtimeMs > UNUSED_MS) fs.rmSync(path);
    }
  } catch {
    // Another process is deleting them too, or a later run will.
  }
}

const pendingSaves: (() => void)[] = [];

function savePending(): void {
  process.off("exit", savePending);

  for (const save of pendingSaves.splice(0)) save();
}

function saveLater(folder: string, save: () => void): void {
  if (pendingSaves.unshift(save) > 1) return;

  pendingSaves.push(() => deleteUnusedCode(folder));
  process.once("exit", savePending);
  setTimeout(savePending, SAVE_AFTER_MS).unref();
}

function readChunk(filename: string): Buffer {
  try {
    return fs.readFileSync(filename);
  } catch (error) {
    // A chunk is named after its content, so an upgrade deletes those of the running version.
    throw errorCode(error) === "ENOENT" ? new Error(describeProblem(FILES_CHANGED)) : error;
  }
}

function compileChunk(filename: string, command: string): Script {
  const source = readChunk(filename);
  const text = source.toString();

  // Node has one folder for each version and user, and none if its cache is turned off.
  const folder = nodeModule.getCompileCacheDir();
  if (!folder) return new vm.Script(text, { filename });

  const path = join(folder, FILE_PREFIX + zlib.crc32(filename + command).toString(16));
  const saved = readSavedCode(path, source);
  const script = new vm.Script(text, { filename, ...(saved && { cachedData: saved.code }) });

  if (!saved?.isFresh || script.cachedDataRejected)
    saveLater(folder, () => saveCode(path, source, script));

  return script;
}

/**
 * Runs a chunk and returns its exports. Each chunk is one function expression, which `scripts/build.js` writes.
 * Each `command` has its own cache, since each uses different functions.
 */
export function loadChunk<Exports>(entry: string, command: string): Exports {
  const loaded = new Map<string, unknown>();

  function runChunk(name: string): unknown {
    const url = new URL(name, import.meta.url);
    const module = { exports: {} };

    compileChunk(fileURLToPath(url), command).runInThisContext()(module, load, url.href);

    return module.exports;
  }

  const load = (name: string): unknown =>
    getOrCreate(loaded, name, () => (name.startsWith("./") ? runChunk(name) : require(name)));

  return load(entry) as Exports;
}
