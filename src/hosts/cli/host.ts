import type { Host } from "../../runtime/host.ts";
import type { Ask } from "../../shared/dialog.ts";
import type { Places } from "../../shared/files/places.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";

/** Asking Pi takes a second, and every request needs the token. */
const TOKEN_CACHE_MS = 30_000;

function describeSignIn(server: string, provider: string | undefined, hasScreen: boolean): string {
  if (provider) return `Run \`pi auth login ${provider}\`.`;
  if (hasScreen) return "Press s to sign in.";

  return `Run \`mcp-manager login ${quoteShellWord(server)}\`.`;
}

export function createTerminalHost(places: Places, approve: boolean | undefined, ask?: Ask): Host {
  const tokens = new Map<string, Promise<string | undefined>>();

  return {
    name: ask ? "the manager" : "a shell command",
    places,
    ask,
    trust: () => ({ flag: approve }),
    describeHowToSignIn: (server, provider) => describeSignIn(server, provider, ask !== undefined),
    providerToken(provider) {
      const cached = tokens.get(provider);
      if (cached) return cached;

      const token = import("./provider-token.ts").then(({ readProviderToken }) =>
        readProviderToken(places, provider),
      );
      tokens.set(provider, token);
      setTimeout(() => tokens.delete(provider), TOKEN_CACHE_MS).unref();

      return token;
    },
  };
}
