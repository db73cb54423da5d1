// The functions of node:fs that change files, and how each of them can go wrong.
import { constants } from "node:fs";

function firstHalf(data, encoding) {
  const bytes = Buffer.from(data, encoding);

  return bytes.subarray(0, bytes.length >> 1);
}

function halveWriteFile([file, data, options]) {
  const encoding = typeof options === "string" ? options : options?.encoding;

  return [file, firstHalf(data, encoding), options];
}

function halveWrite([file, data, ...rest]) {
  if (typeof data === "string") {
    const [position = null, encoding] = rest;
    const half = firstHalf(data, encoding);

    return [file, half, 0, half.length, position];
  }

  const hasOptions = typeof rest[0] === "object" && rest[0] !== null;
  const range = hasOptions ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
  const offset = range.offset ?? 0;
  const length = range.length ?? data.byteLength - offset;

  return [file, data, offset, length >> 1, range.position ?? null];
}

function halveWritev([file, buffers, position]) {
  return [file, [firstHalf(Buffer.concat(buffers))], position];
}

function createsOrTruncates([, flags = "r"]) {
  if (typeof flags === "number") return (flags & (constants.O_CREAT | constants.O_TRUNC)) !== 0;

  return /[wa]/.test(flags);
}

/**
 * - `error` is the code that the function fails with.
 * - `target` is the index of the argument that names the changed file. By default it is the first.
 * - `changes` says whether a call changes anything. By default every call does.
 * - `halve` gives the arguments that write half of the data.
 * - `returnsCount` marks a write that reports a short count, where the others throw.
 */
export const OPERATIONS = {
  open: { error: "ENOSPC", changes: createsOrTruncates },
  writeFile: { error: "ENOSPC", halve: halveWriteFile },
  appendFile: { error: "ENOSPC", halve: halveWriteFile },
  write: { error: "ENOSPC", halve: halveWrite, returnsCount: true },
  writev: { error: "ENOSPC", halve: halveWritev, returnsCount: true },
  mkdir: { error: "ENOSPC" },
  mkdtemp: { error: "ENOSPC" },
  copyFile: { error: "ENOSPC", target: 1 },
  cp: { error: "ENOSPC", target: 1 },
  link: { error: "ENOSPC", target: 1 },
  symlink: { error: "ENOSPC", target: 1 },
  rename: { error: "EIO", target: 1 },
  rm: { error: "EIO" },
  rmdir: { error: "EIO" },
  unlink: { error: "EIO" },
  truncate: { error: "EIO" },
  ftruncate: { error: "EIO" },
  fsync: { error: "EIO" },
  fdatasync: { error: "EIO" },
  chmod: { error: "EIO" },
  fchmod: { error: "EIO" },
  chown: { error: "EIO" },
  fchown: { error: "EIO" },
  lchown: { error: "EIO" },
};

/** The operation behind each method of a FileHandle. */
export const HANDLE_METHODS = {
  writeFile: "writeFile",
  appendFile: "appendFile",
  write: "write",
  writev: "writev",
  truncate: "ftruncate",
  sync: "fsync",
  datasync: "fdatasync",
  chmod: "fchmod",
  chown: "fchown",
};
