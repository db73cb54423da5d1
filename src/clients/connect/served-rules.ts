import { join } from "node:path";
import type { Definition } from "../../config/server.ts";
import { foldersAbove, teamFile } from "../../config/sources.ts";
import type { Places } from "../../shared/files/places.ts";
import type { KnownClient } from "../client.ts";
import { ClientFiles } from "../read/client-files.ts";
import { ClientRules } from "./client-rules.ts";

/** The rules of the client that `serve` is serving. They are read again whenever the config is. */
export class ServedClientRules {
  readonly #client: KnownClient;
  readonly #isDirect: boolean;
  #files = new ClientFiles();

  constructor(client: KnownClient, isDirect: boolean) {
    this.#client = client;
    this.#isDirect = isDirect;
  }

  #hasProjectFile(places: Places): boolean {
    const { projectFiles = [], settings = [] } = this.#client;
    const { cwd } = places;
    const search = { places, platform: process.platform, files: this.#files };

    return [
      teamFile(cwd),
      ...projectFiles.map((name) => join(cwd, name)),
      ...settings.flatMap((group) => group.projectFiles?.(cwd, search) ?? []),
    ].some((path) => this.#files.exists(path));
  }

  /** Clients look for a project's files up to the repository's root, so the rules in those folders apply too. */
  #listFolders(places: Places): string[] {
    const folders = [places.cwd, ...(places.workspaceFolders ?? [])].flatMap((folder) => [
      ...foldersAbove(folder).filter(
        (cwd, index) => index === 0 || this.#hasProjectFile({ ...places, cwd }),
      ),
      folder,
    ]);

    return [...new Set(folders)];
  }

  restrictServers(servers: Definition[], places: Places): Definition[] {
    this.#files = new ClientFiles();

    return this.#listFolders(places).reduce((restricted, cwd) => {
      const rules = new ClientRules(this.#client, { ...places, cwd }, this.#files);

      return rules.restrictServers(restricted, this.#isDirect);
    }, servers);
  }

  haveChanged(): boolean {
    return this.#files.hasChanged();
  }
}
