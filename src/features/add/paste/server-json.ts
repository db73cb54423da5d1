// Reads a registry's `server.json`: the ways to run the server, and an ordinary entry for each.
import type { PastedServer } from "../../../config/incoming.ts";
import { maskText } from "../../../secrets/mask.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  objectOr,
  omitEmptyValues,
  stringOr,
} from "../../../shared/json.ts";
import { Failure, type Problem } from "../../../shared/problem.ts";
import { toPrintable } from "../../../shared/text.ts";
import { isWebAddress } from "../link.ts";
import { guessName } from "./guess-name.ts";
import { FOLLOW_README, InputCollector } from "./server-json-inputs.ts";
import { buildPackageEntry, formatPackageArgument } from "./server-json-package.ts";

/** One of the packages or remotes in a `server.json`. */
export interface RunOption {
  /** `npm`, `pypi`, `oci`, `nuget` or `remote`. Any other kind has a problem. */
  kind: string;
  /** Such as `npm @acme/notes 1.2.0`. Safe to show. */
  label: string;
  /** Its index in `packages`, or in `remotes`. */
  index: number;
  /** Why it can't be used. */
  problem?: Problem;
}

const toCamelCase = (key: string): string =>
  key.replace(/(?<=.)_([a-z])/g, (_, letter: string) => letter.toUpperCase());

/** Older entries are in snake_case. The keys of `variables` are kept, since templates refer to them. */
function convertKeysToCamelCase(value: unknown, keepsKeys: boolean = false): unknown {
  if (Array.isArray(value)) return value.map((item) => convertKeysToCamelCase(item));
  if (!isObject(value)) return value;

  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      keepsKeys ? key : toCamelCase(key),
      convertKeysToCamelCase(item, key === "variables"),
    ]),
  );
}

/** The registry's API wraps it as `{server, _meta}`. */
const unwrapServer = (file: JsonObject): JsonObject => (isObject(file.server) ? file.server : file);

const readServer = (file: JsonObject): JsonObject =>
  objectOr(convertKeysToCamelCase(unwrapServer(file)));

export function isServerJson(file: JsonObject): boolean {
  const { name, packages, remotes, $schema } = unwrapServer(file);
  if (typeof name !== "string") return false;

  return (
    Array.isArray(packages) ||
    Array.isArray(remotes) ||
    /server\.schema\.json$/.test(String($schema))
  );
}

function readStatus(file: JsonObject): unknown {
  const official = objectOr(file._meta)["io.modelcontextprotocol.registry/official"];

  return objectOr(official).status ?? unwrapServer(file).status;
}

/** The argument that names a way's package and its version. Undefined for a remote. */
export function getPackageArgument(
  file: JsonObject,
  { kind, index }: RunOption,
): string | undefined {
  if (kind === "remote") return undefined;

  const server = readServer(file);

  return formatPackageArgument(objectOr(arrayOr(server.packages)[index]), server);
}

function buildRemoteEntry(remote: JsonObject, collector: InputCollector): JsonObject {
  const type = remote.type ?? remote.transportType;
  if (type !== "streamable-http" && type !== "sse")
    throw new Failure("The remote is neither streamable HTTP nor SSE", FOLLOW_README);

  const url = collector.writeUrl(stringOr(remote.url) ?? "", remote.variables);
  if (!isWebAddress(url) && !url.startsWith("${input:"))
    throw new Failure("The remote has no http or https address", FOLLOW_README);

  const headers = collector.writePairs(remote.headers);

  return { type: type === "sse" ? type : undefined, url, headers };
}

/** `com.acme/notes-mcp` and `com.notes/notes.com` both give `notes`. */
function guessNameFromListing(fullName: string): string {
  const [topLevelDomain, ...parts] = fullName.split(/[./]/);
  const ending = parts.at(-1) ?? "";
  const endsInDomain =
    /\/.*\./.test(fullName) &&
    (ending === topLevelDomain || /^(?:com|org|net|io|dev|app|ai|co)$/.test(ending));

  return guessName({ command: (endsInDomain ? parts.slice(0, -1) : parts).join("/") || fullName });
}

/** The entry for one way, with `${input:ID}` for each value to ask for. Throws the way's problem, if it has one. */
export function buildServerFromOption(
  file: JsonObject,
  { kind, index }: Pick<RunOption, "kind" | "index">,
): PastedServer {
  const status = readStatus(file);
  if (status === "deleted")
    throw new Failure(
      "The registry has deleted this entry, which often means spam or malware",
      "Choose another server.",
    );

  const server = readServer(file);
  const collector = new InputCollector();
  const entry =
    kind === "remote"
      ? buildRemoteEntry(objectOr(arrayOr(server.remotes)[index]), collector)
      : buildPackageEntry(objectOr(arrayOr(server.packages)[index]), server, collector);

  return {
    name: guessNameFromListing(String(server.name)),
    entry: omitEmptyValues(entry),
    notes: [],
    warnings: status === "deprecated" ? ["The registry marks this entry as deprecated"] : [],
    destination: "user",
    inputs: collector.inputs,
    declaresInputs: true,
  };
}

function describeRunOption(
  file: JsonObject,
  kind: string,
  index: number,
  details: unknown[],
): RunOption {
  const words = [kind, ...details.map(stringOr)].filter(Boolean);
  const way = { kind, index, label: maskText(toPrintable(words.join(" "))) };

  try {
    buildServerFromOption(file, way);

    return way;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;

    return { ...way, problem: error.problem };
  }
}

/** Packages, then remotes, in the entry's order except that legacy SSE comes last. Throws when there is neither. */
export function listRunOptions(file: JsonObject): RunOption[] {
  const server = readServer(file);
  const packages = arrayOr(server.packages).map(objectOr);
  const remotes = arrayOr(server.remotes).map(objectOr);

  if (packages.length === 0 && remotes.length === 0)
    throw new Failure("The server.json lists no package and no remote", FOLLOW_README);

  const isLegacy = ({ index }: RunOption): number =>
    Number((remotes[index]?.type ?? remotes[index]?.transportType) === "sse");

  return [
    ...packages.map(({ registryType, identifier, version }, index) =>
      describeRunOption(file, stringOr(registryType) ?? "package", index, [identifier, version]),
    ),
    ...remotes
      .map(({ url }, index) => describeRunOption(file, "remote", index, [url]))
      .sort((a, b) => isLegacy(a) - isLegacy(b)),
  ];
}

/** A server for each way that can be used. If there is none, this throws the first way's problem. */
export function listUsableServers(file: JsonObject): PastedServer[] {
  const ways = listRunOptions(file);
  const usableWays = ways.filter(({ problem }) => !problem);
  const notes = ways.flatMap(({ label, problem }) =>
    problem ? `Not offered: ${label}. ${problem.summary}` : [],
  );

  const offeredWays = usableWays.length > 0 ? usableWays : ways;

  return offeredWays.map((way) => ({ ...buildServerFromOption(file, way), notes }));
}
