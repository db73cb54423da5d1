// What `--help` says beyond each command's description: the groups, the terms and the examples.
import { Command, type Option } from "commander";
import { EXPOSURE_HELP } from "../../policy/exposure-help.ts";

/** Each heading, with its commands and their summaries. A summary fits on one line of 80 columns. */
const GROUPS: Record<string, Record<string, string>> = {
  "Add and remove servers:": {
    add: "add a server by its command, URL or README snippet",
    import: "copy servers from Claude Code, Cursor or another client",
    search: "find servers by name in the MCP Registry",
    install: "add a server from the MCP Registry",
    try: "try a server in the manager without saving it",
    move: "move a server to another config file",
    remove: "remove a server from its config file",
  },
  "See what you have, and what is wrong:": {
    list: "start the servers, and show their state and tools",
    tools: "list tools, or show one tool's parameters",
    doctor: "say what is wrong, and what to do about it",
    logs: "print servers' log messages and last failures",
    usage: "show which tools were called in the last 90 days",
  },
  "Decide what a model may run:": {
    enable: "turn servers on",
    disable: "turn servers off",
    expose: "hide tools, or choose how the model finds them",
    ask: "require your approval before tools run",
    rule: "allow, ask about or refuse calls by their arguments",
    explain: "say whether a call would run, and by which rule",
    profile: "save a named set of servers and tools, for --profile",
    skill: "read, allow or hide servers' instructions for a task",
    trust: "let the servers in this project's config files run",
  },
  "Sign in and store keys:": {
    login: "sign in to a server through the browser",
    logout: "delete a server's stored sign-in",
    secret: "keep API keys and other secrets out of config files",
  },
  "Use a server from the shell:": {
    call: "call a tool",
    resource: "list or read a server's resources (files and other data)",
    prompt: "list or print a server's prompt templates",
    session: "list or stop the servers that --session keeps running",
  },
  "Use your servers in Claude Code, Codex and other clients:": {
    connect: "set up a client to use your servers and rules",
    serve: "run all your servers as one MCP server, for a client",
    export: "print servers in a client's own config format",
  },
  "Control updates:": {
    outdated: "show each server's version, and the newest",
    update: "try a server's newest version, and save it",
    pin: "keep a server at the version that it runs now",
    lock: "record servers' tools, and block any that change later",
    review: "read and accept changes that a server or project made",
  },
  "Other commands:": {
    undo: "undo your last change",
    redo: "redo the change that you last undid",
    completion: "print a tab-completion script for bash, zsh or fish",
  },
};

const GETTING_STARTED = `
To get started:
  mcp-manager import        copy the servers that your other clients have
  mcp-manager               open the manager, where ? lists the keys
  mcp-manager help expose   show one command's arguments, options and examples`;

const EXPOSURE_MODES = `
Modes:
${Object.entries(EXPOSURE_HELP)
  .map(([mode, meaning]) => `  ${mode.padEnd(10)}${meaning}`)
  .join("\n")}
  inherit   removes the rule for these tools, so they follow their server

The default is codemode. Scripts are a feature of the Pi coding agent. Other
clients find both codemode and deferred tools by searching.`;

const RULE_TESTS = `
[access] is allow, ask or refuse. A test is 'PARAMETER KIND VALUE', in quotes:
  'branch is main'                   the argument is exactly this value
  'path glob **/.env*'               the argument matches this pattern
  'path under ./out'                 the argument is a path in this folder
  'url origin https://example.com'   the argument is an address on this site`;

const MOVE_DESTINATIONS = `
<to> is one of:
  user       your own mcp.json, for every project
  project    this project's .pi/mcp.json
  private    your private file for this project, which nobody else sees
  mcp.json   this project's .mcp.json, which Claude Code reads too`;

const TERMS: Record<string, string> = {
  expose: EXPOSURE_MODES,
  rule: RULE_TESTS,
  move: MOVE_DESTINATIONS,
};

/** By command. Each example is what follows `mcp-manager`. */
const EXAMPLES: Record<string, string[]> = {
  add: [
    "add memory -- npx -y @modelcontextprotocol/server-memory",
    "add docs --url https://example.com/mcp",
    "add - < snippet.json",
  ],
  import: ["import", "import cursor github", "import ./servers.json"],
  install: ["search notes", "install com.example/notes --name notes"],
  try: ["try -- node ./server.js", "try --url http://localhost:3000/mcp"],
  move: ["move memory project"],
  tools: ["tools --search 'read file'", "tools files read_file"],
  disable: ["disable memory", "disable 'db-*' --local"],
  expose: [
    "expose memory direct",
    "expose memory hidden 'delete_*'",
    "expose memory inherit 'delete_*'",
  ],
  ask: ["ask files --writes", "ask memory 'delete_*'", "ask memory --off"],
  rule: [
    "rule files refuse '*' --when 'path glob **/.env*'",
    "rule files allow write_file --when 'path under ./out'",
    "rule files --remove 1",
  ],
  explain: ["explain files write_file path=/tmp/notes.txt content=hello"],
  profile: ["profile save notes memory 'files/read_*'", "--profile notes tools"],
  secret: ["secret set github GITHUB_TOKEN", "secret move"],
  call: ["call memory search_nodes query=cats"],
  session: ["call memory read_graph --session work", "session end work"],
  connect: ["connect", "connect codex", "connect codex --remove"],
  export: ["export cursor memory"],
  lock: ["lock memory", "review memory"],
  review: ["review", "review memory --accept"],
};

function formatExamples(examples: string[]): string {
  const heading = examples.length === 1 ? "Example:" : "Examples:";

  return ["", heading, ...examples.map((example) => `  mcp-manager ${example}`)].join("\n");
}

/** Commander would keep the order in which the commands were defined. This is the order of GROUPS. */
function groupItems<Item extends Command | Option>(
  _all: Item[],
  visible: Item[],
  getHeading: (item: Item) => string,
): Map<string, Item[]> {
  const names = Object.values(GROUPS).flatMap(Object.keys);
  const getPosition = (item: Item): number =>
    item instanceof Command && names.includes(item.name())
      ? names.indexOf(item.name())
      : names.length;

  return Map.groupBy(
    visible.toSorted((a, b) => getPosition(a) - getPosition(b)),
    getHeading,
  );
}

/** Call this after defining the commands, or they would inherit the program's layout. */
export function addHelp(program: Command): void {
  for (const command of program.commands) {
    const name = command.name();
    const [heading, summaries] = Object.entries(GROUPS).find(([, group]) => name in group) ?? [];

    if (heading && summaries) command.helpGroup(heading).summary(summaries[name] ?? "");
    if (TERMS[name]) command.addHelpText("after", TERMS[name]);
    if (EXAMPLES[name]) command.addHelpText("after", formatExamples(EXAMPLES[name]));
  }

  program
    .commandsGroup("Other commands:")
    .helpCommand("help [command]", "show a command's arguments, options and examples")
    .configureHelp({ subcommandTerm: (command) => command.name(), groupItems })
    .addHelpText("after", GETTING_STARTED);
}
