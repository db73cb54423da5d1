// `claude mcp add …`, and the lines of other clients that add a server.
import { arrayOr, compact, type JsonObject, objectOr, own } from "../../../shared/json.ts";
import { isContainerTool, isLauncher } from "../../../shared/launchers.ts";
import { Failure } from "../../../shared/problem.ts";
import { isWebAddress } from "../link.ts";
import { ADD_FLAGS, type Flag, parseAddArguments, readAddArguments } from "./add-arguments.ts";
import { ANYONE, type Found } from "./found.ts";
import { isAssignment } from "./variables.ts";

const OTHER_FLAGS: Record<string, Flag> = {
  scope: { value: "scope", short: "s", help: "" },
  type: { value: "type", help: "" },
  "client-secret": { help: "" },
  "client-id": { value: "id", help: "" },
  "callback-port": { value: "port", help: "" },
  timeout: { value: "ms", help: "" },
  trust: { help: "" },
  "include-tools": { value: "names", multiple: true, help: "" },
  "exclude-tools": { value: "names", multiple: true, help: "" },
};
const FLAGS = { ...ADD_FLAGS, ...OTHER_FLAGS };

/** The flags that are still the client's after the server's command has begun. */
const ANYWHERE = ["scope", "env", "header", "transport", "include-tools", "exclude-tools"];
const ANYWHERE_IN_GEMINI = [...ANYWHERE, "timeout", "trust", "description"];

const SCOPES: Record<string, boolean> = {
  user: false,
  global: false,
  project: true,
  workspace: true,
  local: true,
};

const unclear = (flag: string): Failure =>
  new Failure(
    `It isn't clear which words belong to --${flag}, and which to the server`,
    "Put the client's flags first, and -- before the server's command.",
  );

function flagIn(word: string): string | undefined {
  const long = /^--([\w-]+)(?:=|$)/.exec(word)?.[1];
  if (long) return own(FLAGS, long) && long;
  return Object.keys(FLAGS).find((name) => FLAGS[name]?.short && word === `-${FLAGS[name].short}`);
}

/** These clients take `-e A=1 B=2` for `-e A=1 -e B=2`. A list of tools ends only where no operand can follow. */
function continues(flag: string, word: string, mayBeOperand: boolean): boolean {
  if (flag === "env") return isAssignment(word);
  if (flag === "header") return /^[\w-]+: /.test(word);
  return flag.endsWith("-tools") && !mayBeOperand && !word.startsWith("-");
}

/** Parts the client's flags, wherever they stand before `--`, from the name and the server's own words. */
function sortWords(words: string[], anywhere: string[]): { flags: string[]; operands: string[] } {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const queue = words.slice(0, end);
  const flags: string[] = [];
  const operands: string[] = [];
  let openList: string | undefined;
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const flag = flagIn(word);
    const [, command] = operands;
    const inCommand = command !== undefined && !/^(?:https?:|\{)/.test(command);
    if (!word.startsWith("-") || (inCommand && !anywhere.includes(flag ?? ""))) {
      operands.push(word);
      continue;
    }
    if (!flag || !FLAGS[flag]?.value) {
      flags.push(word);
      continue;
    }
    // Docker has flags of these names too.
    if (inCommand && isContainerTool(command) && flag !== "scope") throw unclear(flag);
    const values = [/=(.*)/s.exec(word)?.[1] ?? queue.shift() ?? ""];
    const mayBeOperand = operands.length < (end < words.length ? 1 : 2);
    while (queue[0] !== undefined && continues(flag, queue[0], mayBeOperand))
      values.push(queue.shift() ?? "");
    const isOpen = mayBeOperand ? !queue[0]?.startsWith("-") : !command && values.length > 1;
    if (flag.endsWith("-tools") && isOpen) openList = flag;
    flags.push(...values.map((value) => `--${flag === "type" ? "transport" : flag}=${value}`));
  }
  operands.push(...words.slice(end + 1));
  const [, command = ""] = operands;
  // Otherwise a tool's name would be taken for the server's, and its restriction lost.
  if (openList && !isLauncher(command) && !isWebAddress(command) && !/\/|mcp/.test(command))
    throw unclear(openList);
  return { flags, operands };
}

function isForProject(scope: unknown): boolean {
  const toProject = own(SCOPES, String(scope ?? "user"));
  if (toProject === undefined) throw unclear("scope");
  return toProject;
}

const toolsIn = (lists: unknown): string[] =>
  arrayOr(lists).flatMap((list) =>
    String(list)
      .split(/[\s,]+/)
      .filter(Boolean),
  );

function fromOtherClient(program: string, words: string[]): Found {
  const anywhere = /^(?:gemini|qwen)$/.test(program) ? ANYWHERE_IN_GEMINI : ANYWHERE;
  const sorted = sortWords(words, anywhere);
  const { name, entry, flags } = readAddArguments(
    [...sorted.flags, "--", ...sorted.operands],
    OTHER_FLAGS,
  );
  if (entry.command && (isWebAddress(String(entry.command)) || entry.type))
    throw unclear("transport");
  const raw: JsonObject = compact({
    ...entry,
    type: flags.transport,
    // Claude Code would prompt for it.
    oauth: flags["client-secret"]
      ? { ...objectOr(entry.oauth), clientSecret: "<client secret>" }
      : entry.oauth,
    timeout: flags.timeout,
    trust: flags.trust,
    excludeTools: toolsIn(flags["exclude-tools"]),
  });
  // An empty list of allowed tools allows none.
  if (flags["include-tools"]) raw.includeTools = toolsIn(flags["include-tools"]);
  const client = { ...ANYONE, millisecondTimeout: true } as const;
  return { name, raw, client, toProject: flags.local === true || isForProject(flags.scope) };
}

type ReadJson = (text: string) => Found[];

function fromAddJson(words: string[], readJson: ReadJson): Found[] {
  const sorted = sortWords(words, ANYWHERE);
  const [name, json, ...extra] = sorted.operands;
  const other = sorted.flags.find((flag) => !flag.startsWith("--scope="));
  if (!json || other || extra.length > 0)
    throw new Failure(
      "add-json is understood only with a name, one quoted entry and --scope",
      "Paste the entry by itself.",
    );
  const toProject = isForProject(sorted.flags.at(-1)?.slice("--scope=".length));
  const servers = readJson(json);
  return servers.map((server) => ({ ...server, ...(servers.length === 1 && { name }), toProject }));
}

/** Undefined when the words are no such line. */
export function fromClientLine(words: string[], readJson: ReadJson): Found[] | undefined {
  const [program = "", second, third = ""] = words;
  if (second === "--add-mcp") {
    const entries = words.filter((_, at) => words[at - 1] === "--add-mcp");
    // PowerShell needs each quote written three times.
    return entries.flatMap((entry) => readJson(entry.replaceAll('"""', '"')));
  }
  if (second === "mcp" && third === "add-json") return fromAddJson(words.slice(3), readJson);
  const isOurs = program === "mcp-manager" && second === "add";
  if (!isOurs && (second !== "mcp" || third !== "add")) return undefined;
  if (!isOurs && program !== "pi") return [fromOtherClient(program, words.slice(3))];
  const { name, entry, flags } = parseAddArguments(words.slice(isOurs ? 2 : 3));
  return [{ name, raw: entry, client: undefined, toProject: flags.local === true }];
}
