import { relative, sep } from "node:path";

/** Caches and logs, which the product can lose at no cost, and the files of npm and the fixtures. */
const IGNORED = [
  /^home\/\.pi\/agent\/mcp-manager\/(cache|current|seen|tool-history|usage|failures|registry)(\/|$)/,
  /^home\/\.pi\/agent\/mcp\.log/,
  /^home\/(\.npm|packing)(\/|$)/,
  /^home\/(ran|\w+\.starts|docs\.log)$/,
];

/** A path from the sandbox's root, such as `home/.pi/agent/mcp.json`. */
export function nameInSandbox(root, path) {
  return relative(root, path).replaceAll(sep, "/");
}

/** Whether the harness injects faults at this name, and looks at it afterwards. */
export function isWatched(name) {
  const isInHomeOrProject = /^(home|project)(\/|$)/.test(name);

  return isInHomeOrProject && !IGNORED.some((pattern) => pattern.test(name));
}
