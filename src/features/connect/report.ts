import { CLIENTS } from "../../clients/table.ts";
import { plural } from "../../shared/text.ts";
import { candidateText } from "../import/report.ts";
import type { ClientStatus } from "./client-entry.ts";
import type { Step } from "./plan.ts";
import type { Remark } from "./remarks.ts";

export const NO_CLIENTS = `None of these was found: ${CLIENTS.map(({ name }) => name).join(", ")}.`;

const STATE_WORDS: Record<ClientStatus["state"], string> = {
  connected: "connected",
  outdated: "out of date",
  unconnected: "not connected",
  blocked: "can't be connected",
};

export function statusSummary(status: ClientStatus): string {
  const count = status.state === "blocked" ? 0 : status.servers.length;
  return STATE_WORDS[status.state] + (count > 0 ? ` · ${plural(count, "server")} of its own` : "");
}

export interface StepText {
  question: string;
  yes: string;
  lines: string[];
  /** Each file, with the diff of its entries. */
  changes: { path: string; diff: string[] }[];
}

export function stepText(client: string, step: Step): StepText {
  if (step.kind === "import") {
    const lines = step.candidates.flatMap((candidate) => candidateText(candidate).split("\n"));
    return { question: `Import these servers of ${client}?`, yes: "Import", lines, changes: [] };
  }
  const [question, yes] = {
    wire: [`Give ${client} your servers?`, "Connect"],
    unwire: [`Take your servers away from ${client}?`, "Disconnect"],
    "take-out": [`Take these out of ${client}, and serve them from here?`, "Take them out"],
  }[step.kind] as [string, string];
  return { question, yes, lines: [], changes: step.diffs };
}

export function remarkText(client: string, remark: Remark): string {
  switch (remark.kind) {
    case "unused":
      return `${client} won't use the entry yet: ${remark.why}.`;
    case "stays":
      return `${remark.server} stays in ${client}: ${remark.why}.`;
    case "unserved":
      return `Not served, since ${client} has them itself or turns them off: ${remark.names.join(", ")}.`;
    case "refused":
      return `${client} can't ask for us, so it is refused the tools that ask first in ${remark.names.join(", ")}.`;
    case "stripped":
      return `${client} passes on no variables, so these won't arrive: ${remark.names.join(", ")}. Store keys with \`mcp-manager secret set\`, and put the rest in the entry's "env".`;
  }
}
