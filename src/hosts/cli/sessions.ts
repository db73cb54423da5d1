// The commands `session list` and `session end`.
import { rmSync } from "node:fs";
import { formatTimeAgo } from "../../runtime/usage/tallies.ts";
import { findPlaces, type Places } from "../../shared/files/places.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { openSession, sendRequest } from "../session/connection.ts";
import type { SessionStatus } from "../session/messages.ts";
import {
  getRecordPath,
  readAllRecords,
  SESSION_VARIABLE,
  type SessionRecord,
} from "../session/records.ts";
import { endSession } from "../session/start.ts";
import { print, printJson, warn } from "./output.ts";

const STATUS_WAIT_MS = 3000;

type RunningSession = Pick<SessionRecord, "name" | "folder" | "pid"> & Partial<SessionStatus>;

const getPlaces = (): Places => findPlaces(process.cwd(), process.env);

async function readStatus(record: SessionRecord): Promise<RunningSession[]> {
  const session = await openSession(record);
  if (!session) return [];

  session.socket.setTimeout(STATUS_WAIT_MS, () => session.socket.destroy());

  const status = await sendRequest(session, { kind: "status" }).catch(() => ({}));
  const { name, folder, pid } = record;

  return [{ name, folder, pid, ...(status as Partial<SessionStatus>) }];
}

function formatSession({ name, folder, servers, lastUsed }: RunningSession): string {
  if (!servers || !lastUsed) return `${name} in ${folder}: not answering`;

  return `${name} in ${folder}: ${servers.join(", ") || "no server"} running, last used ${formatTimeAgo(lastUsed)}`;
}

export async function listSessions({ json }: { json?: boolean }): Promise<void> {
  const records = [...readAllRecords(getPlaces()).values()];
  const sessions = (await Promise.all(records.map(readStatus))).flat();

  if (json) printJson(sessions);
  else if (sessions.length > 0) print(sessions.map(formatSession).join("\n"));
  else warn("No session is running. A command with --session NAME starts one.");
}

async function endAndForget([path, record]: [string, SessionRecord]): Promise<void> {
  const wasRunning = await endSession(record);
  rmSync(path, { force: true });

  if (wasRunning) print(`Ended the session ${record.name} in ${record.folder}`);
  else warn(`The session ${record.name} in ${record.folder} had ended already.`);
}

export async function endSessions(
  named: string | undefined,
  { all, session }: { all?: boolean; session?: string },
): Promise<void> {
  const places = getPlaces();
  const records = readAllRecords(places);

  if (all && named)
    throw new UsageFailure("A name and --all can't go together", "Give one of them.");
  if (all) return void (await Promise.all([...records].map(endAndForget)));

  const name = named ?? session ?? places.env[SESSION_VARIABLE];
  if (!name) throw new UsageFailure("No session is named", "Give its name, or --all.");

  const path = getRecordPath(places, name);
  const record = records.get(path);
  if (record) return endAndForget([path, record]);

  throw new Failure(
    `This folder has no session ${name}`,
    "`mcp-manager session list` shows each session's folder.",
  );
}
