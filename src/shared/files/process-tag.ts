// A tag in a temporary file's name says which process made it.
// Another process can then tell a file that is in use from one that a crash left behind.
import { hash, randomBytes } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { errorCode } from "../problem.ts";

const PID_NAMESPACE = "/proc/self/ns/pid";
const TAG = /([0-9a-f]{8})-(\d+)-[0-9a-f]{8}$/;

/** The process id in the tag of a file that its process no longer uses. */
const NO_PROCESS = 0;

let machineId: string | undefined;

/** A home may be shared with other machines or containers, where a process id means another process. */
function identifyMachine(): string {
  if (machineId === undefined) {
    const namespace = existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : "";
    machineId = hash("sha256", hostname() + namespace).slice(0, 8);
  }

  return machineId;
}

export const createTag = (pid: number = process.pid): string =>
  `${identifyMachine()}-${pid}-${randomBytes(4).toString("hex")}`;

export const createGivenUpTag = (): string => createTag(NO_PROCESS);

export const isGivenUp = (name: string): boolean => TAG.exec(name)?.[2] === String(NO_PROCESS);

/** True only when it is certain that the process in this name's tag no longer uses the file. */
export function hasOwnerEnded(name: string): boolean {
  const [, machine, pid] = TAG.exec(name) ?? [];

  if (isGivenUp(name)) return true;
  if (machine !== identifyMachine()) return false;

  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}
