import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host, HostCallHooks } from "../../runtime/host.ts";
import type { Ask } from "../../shared/dialog.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { toPrintable } from "../../shared/text.ts";
import { getProcessWideMap, type PiModules } from "./modules.ts";
import { pickModel } from "./sampler.ts";

/**
 * Pi reports a folder as trusted, without asking the user, if the folder has none of Pi's project files. So Pi's "yes"
 * counts only if such files existed when this process first saw the folder. The answer is kept across `/reload`.
 */
function didPiCheckTrust({ agent }: PiModules, cwd: string): boolean {
  const folders = getProcessWideMap<boolean>("projectHadResources");
  const hadProjectFiles = folders.get(cwd) ?? agent.hasTrustRequiringProjectResources(cwd);
  folders.set(cwd, hadProjectFiles);

  return hadProjectFiles;
}

export interface PiHostOptions {
  pi: ExtensionAPI;
  modules: PiModules;
  cwd: string;
  /** `--approve` or `--no-approve`. */
  approve: boolean | undefined;
  ask: Ask | undefined;
  hooks: HostCallHooks;
  /** Undefined while extensions load. */
  context(): ExtensionContext | undefined;
  /** By server, what its app wants the model to know at the next turn. A new text replaces the previous one. */
  appContexts: Map<string, string>;
}

export const APP_MESSAGE = { customType: "mcp-app", display: true };

export function createPiHost({
  pi,
  modules,
  cwd,
  approve,
  ask,
  hooks,
  context,
  appContexts,
}: PiHostOptions): Host {
  const wasTrustChecked = didPiCheckTrust(modules, cwd);

  return {
    name: "Pi",
    places: findPlaces(cwd, process.env, modules.agent.getAgentDir()),
    ask,
    trust() {
      const isTrusted = context()?.isProjectTrusted();
      return { flag: approve, pi: isTrusted && !wasTrustChecked ? undefined : isTrusted };
    },
    registered: () => (context() ? pi.getMcpServers() : []),
    providerToken: async (provider) => context()?.modelRegistry.getApiKeyForProvider(provider),
    describeHowToSignIn: (server, provider) =>
      provider ? `Run /login ${provider}.` : `Run /mcp login ${server}.`,
    pickModel: (hints) => pickModel(pi, context(), hints),
    hooks,
    sendMessage(server, text, startsTurn) {
      const content = `From the app of the MCP server "${server}":\n${toPrintable(text)}`;
      if (startsTurn)
        pi.sendMessage({ ...APP_MESSAGE, content }, { triggerTurn: true, deliverAs: "followUp" });
      else appContexts.set(server, content);
    },
  };
}
