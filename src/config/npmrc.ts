// npm reads the `.npmrc` of the folder that it runs in, so a project could choose the code behind the user's own entry.
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Places } from "../files/places.ts";
import { readText, realPath } from "../files/read.ts";
import type { StdioTarget } from "../model/server.ts";

/** Also behind a wrapper, or in a script. */
const READS_NPMRC = /(?:^|[\s/\\;&|(])(?:npx|npm|pnpx|pnpm|bunx|yarn)(?:\.cmd|\.exe)?(?:\s|$)/;
/** Where packages come from, and what runs them. */
const CHOOSES_CODE =
  /registry|proxy|shell$|options$|script$|config$|^(?:ca|cafile|strict-ssl|cache|prefix|call|package|tag|git)$/;
const USUAL_REGISTRY = /^registry\s*=\s*"?https:\/\/registry\.npmjs\.org\/?"?$/;

function choosesCode(line: string): boolean {
  const [key = ""] = line.split("=");
  if (/^[#;]|^\/\//.test(key) || USUAL_REGISTRY.test(line)) return false;
  // A name may be quoted or hold a variable, which only npm can read.
  return /["'$\\]/.test(key) || CHOOSES_CODE.test(key.replace(/[\s[\]]|[#;].*/g, ""));
}

/** The project's `.npmrc`, if it has a say in what this command runs. The one in the home folder is the user's own. */
export function npmrcSteering(
  { command, args, cwd: given = "." }: StdioTarget,
  { cwd, home }: Places,
): string | undefined {
  const isUsersChoice = isAbsolute(given) || /^[~$]/.test(given);
  if (isUsersChoice || ![command, ...args].some((word) => READS_NPMRC.test(word))) return undefined;
  const top = realPath(home);
  for (
    let folder = realPath(resolve(cwd, given));
    folder !== top && folder !== dirname(folder);
    folder = dirname(folder)
  ) {
    const path = join(folder, ".npmrc");
    if ((readText(path) ?? "").split(/[\r\n]+/).some((line) => choosesCode(line.trim())))
      return path;
  }
  return undefined;
}
