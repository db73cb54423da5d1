// Sorts the `runtimeArguments` of a `server.json`. Many entries list the server's own flags there.
// The runner would take such a flag's value for the package: `npx --features docs server` runs `docs`.
import { arrayOr, type JsonObject } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { FOLLOW_README } from "./server-json-inputs.ts";

/** The flags that a runner knows. */
export interface RunnerFlags {
  switches: RegExp;
  withValue: RegExp;
  /** Those that name another package, or another place to fetch it from. */
  refused?: RegExp;
}

const matchAnyOf = (flags: string): RegExp => new RegExp(`^(?:${flags.split(/\s+/).join("|")})$`);

const SOURCE_FLAGS = matchAnyOf(
  String.raw`-[pcif] --package --call --from --find-links --\S*reg(?:istry)? --\S*index\S* --\S*source --\S*config\S*`,
);

export const NPX_FLAGS: RunnerFlags = {
  switches: matchAnyOf("-y --yes -q --quiet --silent --prefer-offline --prefer-online"),
  withValue: matchAnyOf("--loglevel --cache --node-options"),
  refused: SOURCE_FLAGS,
};

export const UVX_FLAGS: RunnerFlags = {
  switches: matchAnyOf("-q --quiet --isolated --refresh --no-cache --native-tls --no-progress"),
  withValue: matchAnyOf(
    "--python --with --prerelease --resolution --python-preference --exclude-newer --cache-dir --env-file",
  ),
  refused: SOURCE_FLAGS,
};

export const DNX_FLAGS: RunnerFlags = {
  switches: matchAnyOf("-y --yes --prerelease --allow-roll-forward"),
  withValue: matchAnyOf("--verbosity"),
  refused: SOURCE_FLAGS,
};

export const DOCKER_FLAGS: RunnerFlags = {
  switches: matchAnyOf(
    `-[diqtP]+ --rm --init --privileged --read-only --interactive --tty --detach --quiet --publish-all
    --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket`,
  ),
  withValue: matchAnyOf(
    `-[acehlmpuvw] --add-host --annotation --attach --blkio-[a-z-]+ --cap-add --cap-drop --cgroup-parent
    --cgroupns --cidfile --cpu[a-z-]+ --device[a-z-]* --dns[a-z-]* --domainname --entrypoint --env
    --env-file --expose --gpus --group-add --health-[a-z-]+ --hostname --ip6? --ipc --isolation --label
    --label-file --link --log-driver --log-opt --mac-address --memory[a-z-]* --mount --name --net
    --network --network-alias --oom-score-adj --pid --pids-limit --platform --publish --pull --restart
    --runtime --security-opt --shm-size --stop-signal --stop-timeout --storage-opt --sysctl --tmpfs
    --ulimit --user --userns --uts --volume --volume-driver --volumes-from --workdir`,
  ),
};

/** The flag as it is written, such as `--name` or `--name=x`. Undefined for any other argument. */
function getFlag({ type, name, value }: JsonObject): string | undefined {
  const word = type === "named" ? name : value;

  return typeof word === "string" && (type === "named" || word.startsWith("-")) ? word : undefined;
}

const hasOwnValue = ({ type, name, isRequired, ...rest }: JsonObject): boolean =>
  type === "named" && rest.value !== "" && Object.keys(rest).length > 0;

/** The runner would read such a value as its next flag. */
const mayStartWithDash = ({ value, default: preset, choices, variables }: JsonObject): boolean =>
  [value, preset, ...arrayOr(choices)].some((text) => String(text).startsWith("-")) ||
  Object.values(variables ?? {}).some(mayStartWithDash);

/** A runner's switch never gets a value. One that isn't fixed is asked for as true or false. */
function toSwitch(spec: JsonObject, flag: string): JsonObject {
  if (!hasOwnValue(spec)) return { type: "named", name: flag };

  const { value, choices, variables, ...rest } = spec;
  const fixed = value === undefined ? {} : { value: String(value) !== "false" };

  return { ...rest, ...fixed, format: "boolean" };
}

export function sortRunnerArguments(
  specs: JsonObject[],
  command: string,
  { switches, withValue, refused }: RunnerFlags,
): { runnerSpecs: JsonObject[]; serverSpecs: JsonObject[] } {
  const runnerSpecs: JsonObject[] = [];
  const serverSpecs: JsonObject[] = [];
  const queue = [...specs];

  const refuse = (): never => {
    throw new Failure(
      `The package's arguments tell ${command} to run something else`,
      FOLLOW_README,
    );
  };

  /** Many entries list a flag and its value as two arguments. */
  const joinWithValue = (spec: JsonObject, flag: string): JsonObject | undefined => {
    if (hasOwnValue(spec)) return spec;

    const [next] = queue;
    if (!next || getFlag(next)) return undefined;

    return { valueHint: flag, ...queue.shift(), type: "named", name: flag };
  };

  for (let spec = queue.shift(); spec; spec = queue.shift()) {
    const flag = getFlag(spec);
    const name = flag?.replace(/=.*/s, "") ?? "";
    const isKnown = switches.test(name) || withValue.test(name);

    if (flag === undefined) {
      // The entry means a fixed word to be run in place of its package.
      if (spec.value !== undefined && !spec.variables) refuse();

      serverSpecs.push(spec);
    } else if (refused?.test(name)) {
      refuse();
    } else if (!isKnown) {
      serverSpecs.push((flag === name && joinWithValue(spec, flag)) || spec);
    } else if (flag !== name) {
      runnerSpecs.push(hasOwnValue(spec) ? refuse() : spec);
    } else if (switches.test(name)) {
      runnerSpecs.push(toSwitch(spec, flag));
    } else {
      const joined = joinWithValue(spec, flag);
      const isUsable = joined && joined.value !== "" && !mayStartWithDash(joined);

      runnerSpecs.push(isUsable ? { ...joined, format: "string" } : refuse());
    }
  }

  return { runnerSpecs, serverSpecs };
}
