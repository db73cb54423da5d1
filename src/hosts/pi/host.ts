import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Hooks, Host } from "../../runtime/host.ts";
import type { Ask } from "../../shared/dialog.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { printable } from "../../shared/text.ts";
import { lastingMap, type PiModules } from "./modules.ts";
import { pickModel } from "./sampler.ts";

/**
 * Pi calls a folder with none of its own files trusted, without asking anyone. So its "yes" counts only if there were
 * such files when this process first saw the folder, which has to be remembered across `/reload`.
 */
function piReallyDecided({ agent }: PiModules, cwd: string): boolean {
  const folders = lastingMap<boolean>("projectHadResources");
  const known = folders.get(cwd) ?? agent.hasTrustRequiringProjectResources(cwd);
  folders.set(cwd, known);
  return known;
}

export interface HostParts {
  pi: ExtensionAPI;
  modules: PiModules;
  cwd: string;
  /** `--approve` or `--no-approve`. */
  approve: boolean | undefined;
  ask: Ask | undefined;
  hooks: Hooks;
  /** Undefined while extensions load. */
  context(): ExtensionContext | undefined;
  /** What each server's app wants the model to know at the next turn. An update replaces the one before. */
  appContexts: Map<string, string>;
}

export const APP_MESSAGE = { customType: "mcp-app", display: true };

export function piHost({
  pi,
  modules,
  cwd,
  approve,
  ask,
  hooks,
  context,
  appContexts,
}: HostParts): Host {
  const decided = piReallyDecided(modules, cwd);
  return {
    name: "Pi",
    places: findPlaces(cwd, process.env, modules.agent.getAgentDir()),
    ask,
    trust() {
      const says = context()?.isProjectTrusted();
      return { flag: approve, pi: says && !decided ? undefined : says };
    },
    registered: () => (context() ? pi.getMcpServers() : []),
    providerToken: async (provider) => context()?.modelRegistry.getApiKeyForProvider(provider),
    signInHelp: (server, provider) =>
      provider ? `Run /login ${provider}.` : `Run /mcp login ${server}.`,
    pickModel: (hints) => pickModel(pi, context(), hints),
    hooks,
    sendMessage(server, text, wake) {
      const content = `From the app of the MCP server "${server}":\n${printable(text)}`;
      if (wake)
        pi.sendMessage({ ...APP_MESSAGE, content }, { triggerTurn: true, deliverAs: "followUp" });
      else appContexts.set(server, content);
    },
  };
}
