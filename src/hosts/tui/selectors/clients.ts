import { hashWrittenEntry } from "../../../config/written-entry.ts";
import { type ClientStatus, listClientStatuses } from "../../../features/connect/client-entry.ts";
import { describeClientStatus, NO_CLIENTS } from "../../../features/connect/report.ts";
import type { Option } from "../../../shared/dialog.ts";
import { abbreviateHome, type Line, withTone } from "../../../shared/text.ts";
import type { AppState, CommandContext } from "../context.ts";

const INTRODUCTION =
  "A connected client gets all your servers, keys and rules through one entry. You see each change first.";

export interface ClientMenu {
  introduction: string;
  options: Option[];
  /** By the client's id. */
  previews: Map<string, Line[]>;
}

/**
 * Other clients' files are not in the store. This value changes whenever they should be read
 * again: after a save, or when what we would write to them may have changed.
 */
export function selectClientMenuInputs({ state }: AppState): unknown {
  const servers = [...state.servers.values()];

  return {
    changes: state.changes,
    entries: servers.map((server) => [hashWrittenEntry(server), server.keys, server.trusted]),
  };
}

function previewClient(status: ClientStatus, home: string): Line[] {
  if (status.state === "blocked") return [[withTone("bad", abbreviateHome(status.problem, home))]];

  const path = [withTone("dim", abbreviateHome(status.path, home))];
  if (status.servers.length === 0) return [path];

  return [`Its own servers: ${status.servers.join(", ")}`, path];
}

/** This reads the clients' files, so don't call it for each frame. */
export function readClientMenu(manager: CommandContext["manager"]): ClientMenu {
  const statuses = listClientStatuses(manager);
  const { home } = manager.places;

  return {
    introduction: statuses.length > 0 ? INTRODUCTION : NO_CLIENTS,
    options: statuses.map((status) => ({
      value: status.id,
      label: status.name,
      detail: describeClientStatus(status),
    })),
    previews: new Map(statuses.map((status) => [status.id, previewClient(status, home)])),
  };
}
