// Builds the command that runs one package of a `server.json`, and refuses one that could run other code.

import { splitVersion } from "../../../config/release.ts";
import { arrayOr, getOwn, type JsonObject, objectOr, stringOr } from "../../../shared/json.ts";
import { isExactVersion } from "../../../shared/npx.ts";
import { Failure } from "../../../shared/problem.ts";
import { createBundleFailure } from "../link.ts";
import {
  DNX_FLAGS,
  DOCKER_FLAGS,
  NPX_FLAGS,
  type RunnerFlags,
  sortRunnerArguments,
  UVX_FLAGS,
} from "./runner-arguments.ts";
import { FOLLOW_README, type InputCollector } from "./server-json-inputs.ts";

/** The program that fetches and runs one kind of package. */
interface Runner {
  command: string;
  /** We always pass these. If the entry has one too, that copy is dropped. */
  flags: string[];
  knownFlags: RunnerFlags;
  identifier: RegExp;
  /** The host that the command fetches from. On another host, the same name may be other code. */
  registry?: string;
  /** The word that comes between the package and its arguments. */
  beforeArguments?: string;
}

/** We ignore an entry's `runtimeHint`, because a program such as `python` would not fetch the package. */
const RUNNERS: Record<string, Runner> = {
  npm: {
    command: "npx",
    flags: ["-y"],
    knownFlags: NPX_FLAGS,
    identifier: /^(?:@\w[\w.-]*\/)?\w[\w.-]*$/,
    registry: "registry.npmjs.org",
  },
  pypi: {
    command: "uvx",
    flags: [],
    knownFlags: UVX_FLAGS,
    identifier: /^\w[\w.-]*(?:\[[\w,-]+\])?$/,
    registry: "pypi.org",
  },
  oci: {
    command: "docker",
    flags: ["run", "-i", "--rm"],
    knownFlags: DOCKER_FLAGS,
    identifier: /^\w[\w./:@-]*$/,
  },
  nuget: {
    command: "dnx",
    flags: ["--yes"],
    knownFlags: DNX_FLAGS,
    identifier: /^\w[\w.-]*$/,
    registry: "api.nuget.org",
    beforeArguments: "--",
  },
};

/** The variables that name another place to fetch the package from. */
const SOURCE_VARIABLE =
  /^(?:npm_config_\S*(?:registry|config)|(?:uv|pip)_\w*(?:index|find_links|config)\w*)$/i;

function requireExactVersion({ version, registryType }: JsonObject, server: JsonObject): string {
  const text = stringOr(version) ?? stringOr(server.version) ?? "";

  // To npm, 1.2 is a range.
  const isRange = registryType === "npm" ? !isExactVersion(text) : /\.x\b/i.test(text);
  if (/^v?\d[\w.+!-]*$/.test(text) && !isRange) return text;

  throw new Failure("The package has no exact version", FOLLOW_README);
}

function formatImage(pkg: JsonObject, server: JsonObject): string {
  const identifier = String(pkg.identifier);
  const host = URL.parse(String(pkg.registryBaseUrl))?.host ?? "docker.io";
  const hasHost = /^[^/]*[.:][^/]*\//.test(identifier);
  const image = hasHost || host === "docker.io" ? identifier : `${host}/${identifier}`;

  if (image.endsWith(":latest")) throw new Failure("The image has no exact version", FOLLOW_README);

  const hasTagOrDigest = /[:@][^/]*$/.test(identifier);

  return hasTagOrDigest ? image : `${image}:${requireExactVersion(pkg, server)}`;
}

/** The argument that names a package at its exact version, such as `@acme/notes@1.2.0`. */
export function formatPackageArgument(pkg: JsonObject, server: JsonObject): string {
  if (pkg.registryType === "oci") return formatImage(pkg, server);

  return `${pkg.identifier}@${requireExactVersion(pkg, server)}`;
}

/** Throws when we can't run the package as its entry describes. */
function chooseRunner(pkg: JsonObject): Runner {
  const { registryType, identifier, transport, registryBaseUrl, runtimeHint, runtimeArguments } =
    pkg;
  if (registryType === "mcpb") throw createBundleFailure();

  const runner = getOwn(RUNNERS, String(registryType));
  if (!runner)
    throw new Failure(
      "The package is not from npm, PyPI, NuGet or an image registry",
      FOLLOW_README,
    );

  const { command, registry } = runner;

  if (!runner.identifier.test(stringOr(identifier) ?? ""))
    throw new Failure("The package's identifier is not a package's name", FOLLOW_README);

  if ((objectOr(transport).type ?? "stdio") !== "stdio")
    throw new Failure("The package listens on a port", "Start it yourself, and add its address.");

  if (registry && registryBaseUrl && URL.parse(String(registryBaseUrl))?.host !== registry)
    throw new Failure(`The package is not on ${registry}`, FOLLOW_README);

  if (pkg.fileSha256)
    throw new Failure(`The package has a checksum, which ${command} can't check`, FOLLOW_README);

  if (runtimeHint && runtimeHint !== command && arrayOr(runtimeArguments).length > 0)
    throw new Failure(
      `The package has arguments for another program than ${command}`,
      FOLLOW_README,
    );

  return runner;
}

export function buildPackageEntry(
  pkg: JsonObject,
  server: JsonObject,
  collector: InputCollector,
): JsonObject {
  const { command, flags, knownFlags, beforeArguments } = chooseRunner(pkg);
  const isImage = pkg.registryType === "oci";
  const packageArgument = formatPackageArgument(pkg, server);

  const isPassedAnyway = ({ name, value }: JsonObject): boolean => {
    const word = String(name ?? value);

    return flags.includes(word) || splitVersion(word)[0] === splitVersion(packageArgument)[0];
  };

  const listed = arrayOr(pkg.runtimeArguments)
    .map(objectOr)
    .filter((spec) => !isPassedAnyway(spec));
  const { runnerSpecs, serverSpecs } = sortRunnerArguments(listed, command, knownFlags);
  const runnerArgs = collector.writeArguments(runnerSpecs);

  // The package's own arguments come first, since they may begin with a subcommand.
  const packageSpecs = arrayOr(pkg.packageArguments).map(objectOr);
  const serverArgs = collector.writeArguments([...packageSpecs, ...serverSpecs]);
  const env = collector.writePairs(pkg.environmentVariables);

  if (!isImage && Object.keys(env).some((name) => SOURCE_VARIABLE.test(name)))
    throw new Failure(
      `The package's variables tell ${command} to run something else`,
      FOLLOW_README,
    );

  const envFlags = isImage ? Object.keys(env).flatMap((name) => ["-e", name]) : [];
  const separator = beforeArguments && serverArgs.length > 0 ? [beforeArguments] : [];
  const args = [...flags, ...runnerArgs, ...envFlags, packageArgument, ...separator, ...serverArgs];

  return { command, args, env };
}
