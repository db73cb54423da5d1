// A session is a background process that keeps servers running between shell commands.
// Its record says where it listens. The record outlives it, so that the next caller can be told of the loss.
import { existsSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { fingerprint, objectOr } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";

export const SESSION_VARIABLE = "MCP_SESSION";
export const RECORD_VERSION = 1;

/** Every release must be able to read these fields, to end another release's session. */
export interface SessionRecord {
  version: number;
  release: string;
  name: string;
  folder: string;
  pid: number;
  socket: string;
  /** A caller proves with it that it can read the record. On Windows, that is all that guards the pipe. */
  token: string;
}

export const getRecordsFolder = ({ dataDir }: Places): string => join(dataDir, "sessions");

/** A home may be shared with other machines, which can't reach this one's sockets. */
const getMachinePrefix = (): string => `${fingerprint(hostname()).slice(0, 8)}-`;

export function getRecordPath(places: Places, name: string): string {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new UsageFailure(
      "That is not a name for a session",
      "Use up to 64 letters, digits, dots, dashes and underscores.",
    );

  return join(
    getRecordsFolder(places),
    `${getMachinePrefix()}${fingerprint([name, places.cwd])}.json`,
  );
}

export function readRecord(path: string): SessionRecord | undefined {
  const record = objectOr(readOwnJson(path));
  const isWhole = typeof record.socket === "string" && Number(record.pid) > 0;

  return isWhole ? (record as unknown as SessionRecord) : undefined;
}

/** This machine's records, by their paths. */
export function readAllRecords(places: Places): Map<string, SessionRecord> {
  const folder = getRecordsFolder(places);
  const records = new Map<string, SessionRecord>();

  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const isOurs = name.startsWith(getMachinePrefix()) && name.endsWith(".json");
    const record = isOurs ? readRecord(join(folder, name)) : undefined;

    if (record) records.set(join(folder, name), record);
  }

  return records;
}
