// A registry's `server.json`: the ways to run it, and the ordinary entry for each. There is no I/O here.
import type { Pasted } from "../../../config/incoming.ts";
import { splitVersion } from "../../../config/release.ts";
import { maskText } from "../../../secrets/mask.ts";
import {
  arrayOr,
  compact,
  isObject,
  type JsonObject,
  objectOr,
  own,
  stringOr,
} from "../../../shared/json.ts";
import { takesAValue } from "../../../shared/launchers.ts";
import { isExact } from "../../../shared/npx.ts";
import { Failure, type Problem } from "../../../shared/problem.ts";
import { printable } from "../../../shared/text.ts";
import { bundleFailure, isWebAddress } from "../link.ts";
import { guessName } from "./guess-name.ts";
import { Inputs } from "./server-json-inputs.ts";

export interface Way {
  /** `npm`, `pypi`, `oci`, `nuget` or `remote`. Any other has a problem. */
  kind: string;
  /** Such as `npm @acme/notes 1.2.0`. Safe to show. */
  label: string;
  /** Its place among the `packages`, or the `remotes`. */
  index: number;
  /** Why it can't be used. */
  problem?: Problem;
}

interface Runner {
  command: string;
  /** Ours, so an entry's own mention of one is dropped. */
  flags: string[];
  identifier: RegExp;
  /** Where the command looks. Elsewhere, the same name may be someone else's code. */
  registry?: string;
  beforeArguments?: string;
}

/** `runtimeHint` is not followed: a hint such as `python` fetches nothing. */
const RUNNERS: Record<string, Runner> = {
  npm: {
    command: "npx",
    flags: ["-y"],
    identifier: /^(?:@\w[\w.-]*\/)?\w[\w.-]*$/,
    registry: "registry.npmjs.org",
  },
  pypi: {
    command: "uvx",
    flags: [],
    identifier: /^\w[\w.-]*(?:\[[\w,-]+\])?$/,
    registry: "pypi.org",
  },
  oci: { command: "docker", flags: ["run", "-i", "--rm"], identifier: /^\w[\w./:@-]*$/ },
  nuget: {
    command: "dnx",
    flags: ["--yes"],
    identifier: /^\w[\w.-]*$/,
    registry: "api.nuget.org",
    beforeArguments: "--",
  },
};

/** A runner's flags that name another package, or another place to fetch it from. */
const CHOOSES_CODE =
  /^(?:-[pcif]|--(?:package|call|from|find-links|\S*reg[a-z]*|\S*index\S*|\S*source|\S*config\S*))(?:=|$)/;

const CHOOSING_VARIABLE =
  /^(?:npm_config_\S*(?:registry|config)|(?:uv|pip)_\w*(?:index|find_links|config)\w*)$/i;
/** All of Docker's other flags take a value. */
const DOCKER_SWITCH =
  /^(?:-[dioqtP]+|--(?:rm|init|privileged|read-only|interactive|tty|detach|quiet|publish-all|no-healthcheck|oom-kill-disable|sig-proxy|disable-content-trust|use-api-socket))$/;

const BY_HAND = "Follow the server's README instead.";

/** Older entries are in snake_case. The names of `variables` are the entry's own. */
function camelCased(value: unknown, keepsKeys: boolean = false): unknown {
  if (Array.isArray(value)) return value.map((item) => camelCased(item));
  if (!isObject(value)) return value;
  const camel = (key: string): string =>
    key.replace(/(?<=.)_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      keepsKeys ? key : camel(key),
      camelCased(item, key === "variables"),
    ]),
  );
}

/** The registry's API gives it as `{server, _meta}`. */
const serverIn = (file: JsonObject): JsonObject =>
  objectOr(camelCased(isObject(file.server) ? file.server : file));

export function isServerJson(file: JsonObject): boolean {
  const { name, packages, remotes, $schema } = isObject(file.server) ? file.server : file;
  if (typeof name !== "string") return false;
  return (
    Array.isArray(packages) ||
    Array.isArray(remotes) ||
    /server\.schema\.json$/.test(String($schema))
  );
}

function statusOf(file: JsonObject): unknown {
  const official = objectOr(file._meta)["io.modelcontextprotocol.registry/official"];
  return objectOr(official).status ?? serverIn(file).status;
}

function exactVersion({ version, registryType }: JsonObject, server: JsonObject): string {
  const text = stringOr(version) ?? stringOr(server.version) ?? "";
  // To npm, 1.2 is a range.
  const isRange = registryType === "npm" ? !isExact(text) : /\.x\b/i.test(text);
  if (/^v?\d[\w.+!-]*$/.test(text) && !isRange) return text;
  throw new Failure("The package has no exact version", BY_HAND);
}

function imageOf(item: JsonObject, server: JsonObject): string {
  const identifier = String(item.identifier);
  const host = URL.parse(String(item.registryBaseUrl))?.host ?? "docker.io";
  const hasHost = /^[^/]*[.:][^/]*\//.test(identifier);
  const image = hasHost || host === "docker.io" ? identifier : `${host}/${identifier}`;
  if (image.endsWith(":latest")) throw new Failure("The image has no exact version", BY_HAND);
  return /[:@][^/]*$/.test(identifier) ? image : `${image}:${exactVersion(item, server)}`;
}

function runnerOf(item: JsonObject): Runner {
  const { registryType, identifier, transport, registryBaseUrl, runtimeHint, runtimeArguments } =
    item;
  if (registryType === "mcpb") throw bundleFailure();
  const runner = own(RUNNERS, String(registryType));
  if (!runner)
    throw new Failure("The package is not from npm, PyPI, NuGet or an image registry", BY_HAND);
  if (!runner.identifier.test(stringOr(identifier) ?? ""))
    throw new Failure("The package's identifier is not a package's name", BY_HAND);
  if ((objectOr(transport).type ?? "stdio") !== "stdio")
    throw new Failure("The package listens on a port", "Start it yourself, and add its address.");
  if (
    runner.registry &&
    registryBaseUrl &&
    URL.parse(String(registryBaseUrl))?.host !== runner.registry
  )
    throw new Failure(`The package is not on ${runner.registry}`, BY_HAND);
  if (item.fileSha256)
    throw new Failure(`The package has a checksum, which ${runner.command} can't check`, BY_HAND);
  if (runtimeHint && runtimeHint !== runner.command && arrayOr(runtimeArguments).length > 0)
    throw new Failure(
      `The package has arguments for another program than ${runner.command}`,
      BY_HAND,
    );
  return runner;
}

const packageWord = (item: JsonObject, server: JsonObject): string =>
  item.registryType === "oci"
    ? imageOf(item, server)
    : `${item.identifier}@${exactVersion(item, server)}`;

/** The argument that names a way's package and its version. Undefined for a remote. */
export function packageWordOf(file: JsonObject, { kind, index }: Way): string | undefined {
  const server = serverIn(file);
  return kind === "remote"
    ? undefined
    : packageWord(objectOr(arrayOr(server.packages)[index]), server);
}

function packageEntry(item: JsonObject, server: JsonObject, inputs: Inputs): JsonObject {
  const { command, flags, beforeArguments = [] } = runnerOf(item);
  const isImage = item.registryType === "oci";
  const target = packageWord(item, server);
  const isOurs = ({ name, value }: JsonObject): boolean =>
    flags.includes(String(name ?? value)) ||
    splitVersion(String(name ?? value))[0] === splitVersion(target)[0];
  const runtime = inputs.words(
    arrayOr(item.runtimeArguments)
      .map(objectOr)
      .filter((argument) => !isOurs(argument)),
  );
  const isValue = (flag: string = ""): boolean =>
    isImage ? /^-[^=]+$/.test(flag) && !DOCKER_SWITCH.test(flag) : takesAValue(flag);
  const isChoosing = (word: string, at: number): boolean =>
    word.startsWith("-")
      ? !isImage && CHOOSES_CODE.test(word)
      : !isValue(runtime[at - 1]) && !word.includes("${input:");
  const words = inputs.words(arrayOr(item.packageArguments).map(objectOr));
  const env = inputs.pairs(item.environmentVariables);
  const setsSource = !isImage && Object.keys(env).some((name) => CHOOSING_VARIABLE.test(name));
  if (setsSource || runtime.some(isChoosing))
    throw new Failure(
      `The package's ${setsSource ? "variables" : "arguments"} tell ${command} to run something else`,
      BY_HAND,
    );
  const passed = isImage ? Object.keys(env).flatMap((name) => ["-e", name]) : [];
  const rest = words.length > 0 ? [beforeArguments, words].flat() : [];
  return { command, args: [...flags, ...runtime, ...passed, target, ...rest], env };
}

function remoteEntry(item: JsonObject, inputs: Inputs): JsonObject {
  const type = item.type ?? item.transportType;
  if (type !== "streamable-http" && type !== "sse")
    throw new Failure("The remote is neither streamable HTTP nor SSE", BY_HAND);
  const url = inputs.address(stringOr(item.url) ?? "", item.variables);
  if (!isWebAddress(url) && !url.startsWith("${input:"))
    throw new Failure("The remote has no http or https address", BY_HAND);
  return { type: type === "sse" ? type : undefined, url, headers: inputs.pairs(item.headers) };
}

/** The entry for one way, with `${input:ID}` for each value to ask for. Throws the way's problem, if it has one. */
export function serverFor(file: JsonObject, { kind, index }: Pick<Way, "kind" | "index">): Pasted {
  if (statusOf(file) === "deleted")
    throw new Failure(
      "The registry has deleted this entry, which often means spam or malware",
      "Choose another server.",
    );
  const server = serverIn(file);
  const item = objectOr(arrayOr(kind === "remote" ? server.remotes : server.packages)[index]);
  const inputs = new Inputs();
  const entry = kind === "remote" ? remoteEntry(item, inputs) : packageEntry(item, server, inputs);
  return {
    name: guessName({ command: String(server.name).replaceAll(".", "/") }),
    entry: compact(entry),
    notes: [],
    warnings:
      statusOf(file) === "deprecated" ? ["The registry marks this entry as deprecated"] : [],
    toProject: false,
    inputs: inputs.declared,
    declaresInputs: true,
  };
}

/** Packages, then remotes, in the entry's order. Throws when there is neither. */
export function waysToRun(file: JsonObject): Way[] {
  const { packages, remotes } = serverIn(file);
  const wayOf = (kind: string, index: number, ...about: unknown[]): Way => {
    const way = {
      kind,
      index,
      label: maskText(printable([kind, ...about].filter(Boolean).join(" "))),
    };
    try {
      serverFor(file, way);
      return way;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return { ...way, problem: error.problem };
    }
  };
  const ways = [
    ...arrayOr(packages)
      .map(objectOr)
      .map((item, at) =>
        wayOf(
          stringOr(item.registryType) ?? "package",
          at,
          stringOr(item.identifier),
          stringOr(item.version),
        ),
      ),
    ...arrayOr(remotes)
      .map(objectOr)
      .map((item, at) => wayOf("remote", at, stringOr(item.url))),
  ];
  if (ways.length === 0)
    throw new Failure("The server.json lists no package and no remote", BY_HAND);
  return ways;
}

/** A server for each way that can be used. With none, the first way's problem is thrown. */
export function alternativesIn(file: JsonObject): Pasted[] {
  const ways = waysToRun(file);
  const usable = ways.filter(({ problem }) => !problem);
  const notes = ways.flatMap(({ label, problem }) =>
    problem ? `Not offered: ${label}. ${problem.summary}` : [],
  );
  return (usable.length > 0 ? usable : ways).map((way) => ({ ...serverFor(file, way), notes }));
}
