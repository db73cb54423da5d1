// Loads the chunks of the bundle, and keeps the code that V8 compiled for them between runs.
//
// Node's own compile cache is saved before a module runs, so it lacks every function that V8 compiles on its first call.
// Compiling those is a quarter of a short command's time. This cache is saved after the code has run.
import nodeModule from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Script } from "node:vm";
import { getOrCreate } from "../src/shared/get-or-create.ts";

// An `import` of these would also load their lazy parts, such as `fs.promises`.
const require = nodeModule.createRequire(import.meta.url);
const fs: typeof import("node:fs") = require("node:fs");
const vm: typeof import("node:vm") = require("node:vm");
const zlib: typeof import("node:zlib") = require("node:zlib");

/** A later run may use more of the code than the first did, so a cache is saved again at this age. */
const REFRESH_MS = 60 * 60 * 1000;

/** V8 drops the code of functions that haven't run lately, so a long run saves early. */
const SAVE_AFTER_MS = 2000;

const CHECKSUM_BYTES = 4;

interface SavedCode {
  code: Buffer;
  isFresh: boolean;
}

/** V8 checks only the length of the source, and crashes on damaged code. The checksum covers both. */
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

const pendingSaves: (() => void)[] = [];

function savePending(): void {
  process.off("exit", savePending);

  for (const save of pendingSaves.splice(0)) save();
}

function saveLater(save: () => void): void {
  if (pendingSaves.push(save) > 1) return;

  process.once("exit", savePending);
  setTimeout(savePending, SAVE_AFTER_MS).unref();
}

function compileChunk(filename: string, job: string): Script {
  const source = fs.readFileSync(filename);
  const text = source.toString();

  // Node has one folder for each version and user, and none if its cache is turned off.
  const folder = nodeModule.getCompileCacheDir();
  if (!folder) return new vm.Script(text, { filename });

  const path = join(folder, `mcp-manager-${zlib.crc32(filename + job).toString(16)}`);
  const saved = readSavedCode(path, source);
  const script = new vm.Script(text, { filename, ...(saved && { cachedData: saved.code }) });

  if (!saved?.isFresh || script.cachedDataRejected) saveLater(() => saveCode(path, source, script));

  return script;
}

/**
 * Runs a chunk and returns its exports. Each chunk is one function expression, which `scripts/build.js` writes.
 * Each `job`, such as a command's name, has its own cache, since it calls other functions.
 */
export function loadChunk<Exports>(entry: string, job: string): Exports {
  const loaded = new Map<string, unknown>();

  function runChunk(name: string): unknown {
    const url = new URL(name, import.meta.url);
    const module = { exports: {} };

    compileChunk(fileURLToPath(url), job).runInThisContext()(module, load, url.href);

    return module.exports;
  }

  const load = (name: string): unknown =>
    getOrCreate(loaded, name, () => (name.startsWith("./") ? runChunk(name) : require(name)));

  return load(entry) as Exports;
}
