// Lays one client's files over each other, as that client does.
import type { Places } from "../../shared/files/places.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { problemOf } from "../../shared/problem.ts";
import type { Client } from "../table.ts";
import {
  addLimits,
  type ForeignFile,
  type ForeignServer,
  type Limit,
  type SettingsReader,
} from "./settings.ts";

export interface Layer extends ForeignFile {
  holdsServers: boolean;
  readers: SettingsReader[];
  /** It is the part of the user's own file that is about this project. */
  isPrivate?: boolean | undefined;
  /** Why it can't be read. */
  fault?: string | undefined;
}

/** A server as its client has it, with what the client's settings say against it written into the entry. */
export interface Layered extends ForeignServer {
  /** The highest file that has an entry for it. */
  layer: Layer;
  /** Why the settings keep it from running. */
  offBecause: string[];
  notes: string[];
}

function limitsIn(layer: Layer, server: ForeignServer): Limit[] {
  const unread = (fault: string): Limit[] => [{ off: `${fault}, and that may restrict it` }];
  if (layer.fault) return unread(layer.fault);
  try {
    return layer.readers.flatMap((read) => read(layer, server));
  } catch (error) {
    return unread(problemOf(error).summary);
  }
}

/** The servers of `layers`, lowest first. Two have one name when a higher entry replaces a lower one. */
export function layeredServers(
  client: Client,
  layers: Layer[],
  context: { places: Places; read(path: string): JsonObject },
): Layered[] {
  const files = layers.filter(({ holdsServers, fault }) => holdsServers && !fault);
  const entriesOf = ({ path, content }: Pick<Layer, "path" | "content">): [string, unknown][] =>
    Object.entries(client.servers(content, { ...context, path }));
  const written = files.flatMap((layer) =>
    entriesOf(layer).map(([name, raw]) => ({ name, raw: objectOr(raw), layer })),
  );
  const merged = (merge: NonNullable<Client["merge"]>): typeof written => {
    const content = files.reduce((lower: JsonObject, file) => merge(lower, file.content), {});
    return entriesOf({ path: "", content }).flatMap(([name, raw]) => {
      const highest = written.findLast((each) => each.name === name);
      return highest ? { ...highest, raw: objectOr(raw) } : [];
    });
  };
  return (client.merge ? merged(client.merge) : written).map((server) => {
    const { name, raw, layer } = server;
    const limits = layers.flatMap((each) => limitsIn(each, server));
    const lower = written.find(
      (each) => client.merge && each.name === name && each.layer !== layer,
    );
    return {
      name,
      layer,
      raw: addLimits(name, raw, limits),
      offBecause: limits.flatMap((limit) => ("off" in limit ? limit.off : [])),
      notes: lower ? [`What it leaves unsaid comes from ${lower.layer.path}`] : [],
    };
  });
}
