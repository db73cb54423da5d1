import { shellWord } from "../../config/describe.ts";
import type { Host } from "../../runtime/host.ts";
import type { Ask } from "../../shared/dialog.ts";
import type { Places } from "../../shared/files/places.ts";

/** Asking Pi takes a second, and every request needs the token. */
const TOKEN_KEPT_MS = 30_000;

export function terminalHost(places: Places, approve: boolean | undefined, ask?: Ask): Host {
  const tokens = new Map<string, Promise<string | undefined>>();
  return {
    name: ask ? "the manager" : "a shell command",
    places,
    ask,
    trust: () => ({ flag: approve }),
    signInHelp: (server, provider) =>
      provider
        ? `Run \`pi auth login ${provider}\`.`
        : ask
          ? "Press s to sign in."
          : `Run \`mcp-manager login ${shellWord(server)}\`.`,
    providerToken(provider) {
      const known = tokens.get(provider);
      if (known) return known;
      const token = import("./provider-token.ts").then(({ readProviderToken }) =>
        readProviderToken(places, provider),
      );
      tokens.set(provider, token);
      setTimeout(() => tokens.delete(provider), TOKEN_KEPT_MS).unref();
      return token;
    },
  };
}
