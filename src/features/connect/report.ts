// The words that the shell and the manager use for connecting a client.

import { ENTRY_NAME } from "../../clients/connect/entry-format.ts";
import { CLIENTS } from "../../clients/table.ts";
import { plural } from "../../shared/text.ts";
import type { ClientStatus } from "./client-entry.ts";
import type { GiveBackStep } from "./give-back.ts";
import type { ConnectPlanStep } from "./plan.ts";
import type { Remark } from "./remarks.ts";

export const NO_CLIENTS = `None of these was found: ${CLIENTS.map(({ name }) => name).join(", ")}.`;

const STATE_LABELS: Record<ClientStatus["state"], string> = {
  connected: "connected",
  outdated: "out of date",
  unconnected: "not connected",
  blocked: "can't be connected",
};

export function describeClientStatus(status: ClientStatus): string {
  const label = STATE_LABELS[status.state];
  if (status.state === "blocked" || status.servers.length === 0) return label;

  return `${label} · ${plural(status.servers.length, "server")} of its own`;
}

export interface StepText {
  question: string;
  /** The label of the answer that takes the step. */
  yes: string;
  lines: string[];
  /** Each file, with the diff of its entries. */
  changes: { path: string; diff: string[] }[];
}

function describeGiveBackStep(client: string, step: GiveBackStep): Omit<StepText, "changes"> {
  switch (step.kind) {
    case "give-back":
      return {
        lines: [`These were moved from ${client} to mcp-manager: ${step.servers.join(", ")}.`],
        question: `Give them back to ${client}, with their rules?`,
        yes: "Give back",
      };
    case "lose-rules":
      return {
        lines: [
          `${client} has no place for these rules of ${step.server}:`,
          ...step.rules.map((rule) => `  ${rule}`),
        ],
        question: `Give ${step.server} back to ${client} without them?`,
        yes: "Give back",
      };
    case "write-keys":
      return {
        lines: [`To give ${step.server} back, its key must go into ${step.path} as plain text.`],
        question: `Write ${step.keys.join(", ")} into that file?`,
        yes: "Write",
      };
  }
}

export function describeConnectStep(client: string, step: ConnectPlanStep): StepText {
  if (step.kind === "import") {
    const lines = step.descriptions.flatMap((description) => description.split("\n"));

    return { question: `Import these servers of ${client}?`, yes: "Import", lines, changes: [] };
  }

  if (!("diffs" in step)) return { ...describeGiveBackStep(client, step), changes: [] };

  const prompts = {
    "add-entry": { question: `Give ${client} your servers?`, yes: "Connect" },
    "remove-entry": { question: `Remove mcp-manager's entry from ${client}?`, yes: "Disconnect" },
    "remove-servers": {
      question: `Remove these from ${client}, which will get them from mcp-manager instead?`,
      yes: "Remove",
    },
  };

  return { ...prompts[step.kind], lines: [], changes: step.diffs };
}

function describeNotMoved(
  client: string,
  { clientId, server, obstacle }: Extract<Remark, { kind: "not-moved" }>,
): string {
  const summary = `${server} stays in ${client}, because ${obstacle.reason}.`;
  if (!obstacle.remedy) return `${summary} It works there as before.`;

  return `${summary} To move it, ${obstacle.remedy}, then run \`mcp-manager connect ${clientId} --move\`.`;
}

export function describeConnectRemark(client: string, remark: Remark): string {
  switch (remark.kind) {
    case "entry-unused":
      return `${client} won't use mcp-manager's entry yet: ${remark.reason}. Change that in ${client}'s settings to get your servers there.`;
    case "not-moved":
      return describeNotMoved(client, remark);
    case "not-served":
      return `${client} doesn't get these from mcp-manager, because it has them itself or turns them off: ${remark.names.join(", ")}. To change that, remove their entries or rules from ${client}'s settings.`;
    case "cannot-ask":
      return `${client} can't show mcp-manager's questions, so it can't call the tools that ask first in ${remark.names.join(", ")}. To allow one without asking, run \`mcp-manager ask SERVER TOOL --off\`.`;
    case "missing-variables":
      return `${client} passes on no environment variables, so these won't arrive: ${remark.names.join(", ")}. Store keys with \`mcp-manager secret set SERVER NAME\`, and put other values in the "env" of "${ENTRY_NAME}" in ${client}'s config.`;
  }
}
