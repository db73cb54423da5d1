// The rules that a question offers for one call, each with the words for its answers.
import { relative } from "node:path";
import { type Suggestion, suggestRules } from "../../policy/arguments/suggest.ts";
import { isExistingFolder } from "../../shared/files/links.ts";
import type { Places } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { abbreviateHome, escapeControls } from "../../shared/text.ts";
import type { Call } from "./caller.ts";
import { readCallFacts, runsHere, type ValidServer } from "./decide-call.ts";

export interface RuleOffer extends Suggestion {
  /** Such as "under ./out" or "for localhost:3000". */
  label: string;
}

function describeFolder(folder: string, { cwd, home }: Places): string {
  const inProject = relative(realPath(cwd), folder).replaceAll("\\", "/");

  if (folder === home || folder === realPath(home)) return "your home folder";
  if (inProject === "") return "this project";
  if (/^(?:\.\.(?:\/|$)|[a-z]:)/i.test(inProject)) return abbreviateHome(folder, home);

  return `./${inProject}`;
}

const describeOrigin = (origin: string): string =>
  origin.replace(/^https?:\/\//, "").replace(/:\*$/, ", on any port");

/** From the narrowest to the widest. */
export function listRuleOffers(
  { config }: ValidServer,
  { tool, args }: Call,
  places: Places,
): RuleOffer[] {
  const isHere = runsHere(config);
  const surroundings = {
    home: places.home,
    isFolder: (path: string) => isHere && isExistingFolder(path),
  };

  return suggestRules(tool, readCallFacts(config, args), surroundings).map((suggestion) => {
    const folders = suggestion.folders.map((folder) =>
      isHere ? describeFolder(folder, places) : folder,
    );
    const origins = suggestion.origins.map(describeOrigin);

    const parts = [
      folders.length > 0 && `under ${folders.join(" and ")}`,
      origins.length > 0 && `for ${origins.join(" and ")}`,
    ];

    return { ...suggestion, label: escapeControls(parts.filter(Boolean).join(" and ")) };
  });
}
