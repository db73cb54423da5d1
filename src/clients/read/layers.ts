// Combines one client's files in the order of their precedence, as that client does.
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { toProblem } from "../../shared/problem.ts";
import type { Client, FileContext } from "../client.ts";
import {
  addClientRestrictions,
  type ClientRestriction,
  type ForeignFile,
  type ForeignServer,
  type SettingsReader,
} from "./settings.ts";

/** One of a client's files. */
export interface ClientLayer extends ForeignFile {
  holdsServers: boolean;
  readers: SettingsReader[];
  /** It is the part of the user's own file that is about this project. */
  isPrivate?: boolean | undefined;
  /** Why the file can't be read. It is set only if the file may restrict servers. */
  fault?: string | undefined;
}

/** A client's server, with the restrictions from the client's settings written into its entry. */
export interface LayeredServer extends ForeignServer {
  /** The highest file that has an entry for it. */
  layer: ClientLayer;
  /** Why the settings keep it from running. */
  offBecause: string[];
  notes: string[];
}

type LayerEntry = ForeignServer & { layer: ClientLayer };
type ReadContext = Omit<FileContext, "path">;

export function readLayerLimits(layer: ClientLayer, server: ForeignServer): ClientRestriction[] {
  const unread = (fault: string): ClientRestriction[] => [
    { off: `${fault}, and that may restrict it` },
  ];
  if (layer.fault) return unread(layer.fault);

  try {
    return layer.readers.flatMap((read) => read(layer, server));
  } catch (error) {
    return unread(toProblem(error).summary);
  }
}

function listEntries(client: Client, files: ClientLayer[], context: ReadContext): LayerEntry[] {
  return files.flatMap((layer) => {
    const entries = client.readServerEntries(layer.content, { ...context, path: layer.path });

    return Object.entries(entries).map(([name, raw]) => ({ name, raw: objectOr(raw), layer }));
  });
}

/** Gives one entry for each name if the client merges its files. Otherwise it gives `entries`. */
function mergeEntries(
  { merge, readServerEntries: servers }: Client,
  files: ClientLayer[],
  entries: LayerEntry[],
  context: ReadContext,
): LayerEntry[] {
  if (!merge) return entries;

  const content = files.reduce((lower: JsonObject, file) => merge(lower, file.content), {});

  return Object.entries(servers(content, { ...context, path: "" })).flatMap(([name, raw]) => {
    const highest = entries.findLast((entry) => entry.name === name);

    return highest ? { ...highest, raw: objectOr(raw) } : [];
  });
}

/** The servers of `layers`, lowest first. A name comes twice when a higher entry replaces a lower one. */
export function combineClientLayers(
  client: Client,
  layers: ClientLayer[],
  context: ReadContext,
): LayeredServer[] {
  const files = layers.filter(({ holdsServers, fault }) => holdsServers && !fault);
  const entries = listEntries(client, files, context);

  return mergeEntries(client, files, entries, context).map((server) => {
    const { name, raw, layer } = server;
    const limits = layers.flatMap((each) => readLayerLimits(each, server));
    const mergedWith = client.merge
      ? entries.find((entry) => entry.name === name && entry.layer !== layer)
      : undefined;

    return {
      name,
      layer,
      raw: addClientRestrictions(name, raw, limits),
      offBecause: limits.flatMap((limit) => ("off" in limit ? limit.off : [])),
      notes: mergedWith ? [`Fields that it doesn't set come from ${mergedWith.layer.path}`] : [],
    };
  });
}
