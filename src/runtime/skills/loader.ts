// Loads skills for the model of one conversation, and guards what the model does while it follows them.

import { getOutputLimit } from "../../config/output-limit.ts";
import { fingerprintSkill } from "../../config/skill-choices.ts";
import { createConsentMenu } from "../../shared/dialog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { listChildren, listSkillPaths, MAIN_FILE } from "../../shared/skills.ts";
import { escapeControls } from "../../shared/text.ts";
import type { Caller } from "../calls/caller.ts";
import type { ConfigContext, SkillSource } from "../interfaces.ts";
import { convertContentsToResult, toModelContent } from "../tools/content.ts";
import { limitOutput, type ModelOutput } from "../tools/results.ts";
import {
  checkSkillIsOffered,
  getSkillAccess,
  isOfferedAccess,
  type ServerSkill,
} from "./access.ts";
import { COMMANDS_WARNING, formatSkillName } from "./describe.ts";
import { findSkill, readSkillFile } from "./files.ts";
import { askAboutSkill } from "./question.ts";

const MOST_NAMED_FILES = 50;

type Asker = Pick<Caller, "ask" | "signal" | "onNotice">;

/** A skill whose text the model has been given, with the entry that the user agreed to. */
export interface LoadedSkill extends ServerSkill {
  /** The user agreed for this conversation, so no saved approval is needed. */
  isAllowedOnce: boolean;
}

const toKey = ({ server, skill }: ServerSkill): string => `${server} ${skill.uri}`;

function describeOrigin(source: ServerSkill, path: string | undefined): string {
  const name = formatSkillName(source);
  const origin = `comes from the MCP server "${source.server}", and not from the user or this machine`;
  if (path !== undefined) return `This is ${path} of the skill ${name}. It ${origin}.`;

  const paths = listSkillPaths(source.skill).filter((each) => each !== MAIN_FILE);
  const named = paths.length > MOST_NAMED_FILES ? listChildren(paths, "") : paths;
  const howToRead = `Its files are not on disk. Read one with mcp({skill: "${name}", file: "PATH"})`;

  return [
    `This is the skill ${name}. It ${origin}. It grants no tools or permissions.`,
    named.length > 0
      ? `${howToRead}: ${named.slice(0, MOST_NAMED_FILES).join(", ")}`
      : `${howToRead}.`,
  ].join("\n");
}

export class SkillLoader {
  readonly #manager: SkillSource & ConfigContext;
  readonly #loaded = new Map<string, LoadedSkill>();
  /** The changes to loaded skills after which the user has let commands run. */
  readonly #toleratedChanges = new Set<string>();

  /** `earlier` are the skills that a resumed conversation has loaded. */
  constructor(manager: SkillSource & ConfigContext, earlier: LoadedSkill[] = []) {
    this.#manager = manager;

    for (const loaded of earlier) this.#loaded.set(toKey(loaded), loaded);
  }

  #listOtherServersSkills(server: string): string[] {
    return [...this.#loaded.values()].filter((each) => each.server !== server).map(formatSkillName);
  }

  async #saveApproval({ server, skill }: ServerSkill, { onNotice }: Asker): Promise<void> {
    try {
      const { planSkillChoice } = await import("../../changes/skill-edits.ts");
      const { commit } = await import("../../changes/commit.ts");

      const manager = this.#manager;

      await commit(
        manager,
        planSkillChoice(manager.places, manager.server(server), skill, "allow"),
      );
    } catch (error) {
      onNotice?.(`The skill is allowed only in this conversation. ${getErrorMessage(error)}`);
    }
  }

  /** Resolves to the main file too, if the user has read it. The model must get that very text. */
  async #getConsent(
    source: ServerSkill,
    asker: Asker,
  ): Promise<{ isAllowedOnce: boolean; read?: JsonObject }> {
    const { server, skill } = source;
    const { ask, signal } = asker;
    const name = formatSkillName(source);
    const access = getSkillAccess(this.#manager.server(server), skill);
    if (access === "allowed") return { isAllowedOnce: false };

    if (!ask)
      throw new Failure(
        `The skill ${name} needs the user's approval, and there is nobody to ask`,
        `It was not loaded. The user can run \`mcp-manager skill allow ${quoteShellWord(server)} ${quoteShellWord(skill.name)}\`.`,
      );

    let read: JsonObject | undefined;
    const readText = async (): Promise<string> => {
      read = await readSkillFile(this.#manager, source, MAIN_FILE, signal);

      return this.#manager.connection(server).secrets.forLogs.redactKnownValues(String(read.text));
    };

    const others = this.#listOtherServersSkills(server);
    const notes = [
      ...(access === "changed" ? ["It has changed since you allowed it."] : []),
      ...(others.length > 0 ? [`The model is already following ${others.join(" and ")}.`] : []),
    ];
    const answer = await askAboutSkill({ source, notes, readText }, ask, signal);

    signal?.throwIfAborted();
    if (answer !== "yes" && answer !== "always")
      throw new Failure(`The user declined the skill ${name}`, "It was not loaded.");
    if (answer === "always") await this.#saveApproval(source, asker);

    await this.#manager.applyOutsideChanges();

    const isAllowedOnce = getSkillAccess(this.#manager.server(server), skill) !== "allowed";

    return { isAllowedOnce, ...(read && { read }) };
  }

  /** A skill's files are read by the entry that it was loaded with. Loading it again takes the current entry. */
  async #findEntry(
    server: string,
    name: string,
    isFile: boolean,
    signal?: AbortSignal,
  ): Promise<ServerSkill> {
    const loaded = [...this.#loaded.values()].find(
      (each) => each.server === server && [each.skill.name, each.skill.uri].includes(name),
    );
    if (isFile && loaded) return loaded;

    // A skill that is closed must not start its server.
    const known = this.#manager.server(server);
    const cached = known.listed?.skills?.find((skill) => skill.name === name);
    if (cached && getSkillAccess(known, cached) !== "held") checkSkillIsOffered(known, cached);

    return { server, skill: await findSkill(this.#manager, server, name, signal) };
  }

  #isAllowedOnce(source: ServerSkill, isFile: boolean): boolean {
    const loaded = this.#loaded.get(toKey(source));
    if (!loaded?.isAllowedOnce) return false;
    if (source.skill.resources === "dynamic") return isFile;

    return fingerprintSkill(loaded.skill) === fingerprintSkill(source.skill);
  }

  /** With no `path`, it gives the skill's main file. A path that is a folder gives the names in it. */
  async load(
    server: string,
    name: string,
    path: string | undefined,
    asker: Asker,
  ): Promise<{ output: ModelOutput; loaded: LoadedSkill }> {
    const manager = this.#manager;
    const isFile = path !== undefined;
    const source = await this.#findEntry(server, name, isFile, asker.signal);
    const { skill } = source;

    checkSkillIsOffered(manager.server(server), skill);
    const { isAllowedOnce, read = undefined } = this.#isAllowedOnce(source, isFile)
      ? { isAllowedOnce: true }
      : await this.#getConsent(source, asker);
    checkSkillIsOffered(manager.server(server), skill);

    const children = isFile ? listChildren(listSkillPaths(skill), path.replace(/\/?$/, "/")) : [];
    const file =
      children.length > 0
        ? { uri: skill.uri, text: children.join("\n") }
        : ((isFile ? undefined : read) ??
          (await readSkillFile(manager, source, path, asker.signal)));

    const loaded = { server, skill, isAllowedOnce };
    this.#loaded.set(toKey(source), loaded);

    const content = await toModelContent(server, convertContentsToResult([file]));
    const { bytes } = getOutputLimit(
      manager.store.getState().settings,
      manager.server(server).config,
    );
    const label = { type: "text", text: describeOrigin(source, path) } as const;

    return { output: await limitOutput([label, ...content], bytes), loaded };
  }

  /** One server's skill must not make the model read another server's data unasked. */
  async checkResourceRead(server: string, uri: string, { ask, signal }: Asker): Promise<void> {
    const others = this.#listOtherServersSkills(server).join(" and ");
    if (!others) return;

    const body = [`The model is following ${others}, and wants this resource of ${server}:`, uri];
    const menu = createConsentMenu(
      "Read from another server?",
      body.map(escapeControls),
      "Read it",
      "No",
    );

    if ((await ask?.(menu, signal))?.value !== "yes")
      throw new Failure(
        `While you follow ${others}, reading a resource of ${server} needs the user's approval`,
        "It was not read.",
      );
  }

  /** Undefined while the user's approval of a loaded skill still stands. */
  #findLapse(loaded: LoadedSkill): string | undefined {
    const server = this.#manager.store.getState().servers.get(loaded.server);
    if (!server) return "comes from a server that has been removed";

    const access = getSkillAccess(server, loaded.skill);
    const isApproved = access === "allowed" || (loaded.isAllowedOnce && isOfferedAccess(access));
    if (!isApproved) return "is no longer allowed";

    const current = server.listed?.skills?.find(({ uri }) => uri === loaded.skill.uri);
    const isSame = !current || fingerprintSkill(current) === fingerprintSkill(loaded.skill);

    return isSame ? undefined : "has changed";
  }

  /** Approving a skill lets it run commands. If that approval has ended, the user is asked again. */
  async checkCommand({ ask, signal }: Asker): Promise<void> {
    for (const loaded of this.#loaded.values()) {
      const lapse = this.#findLapse(loaded);
      const key = `${toKey(loaded)} ${fingerprintSkill(loaded.skill)} ${lapse}`;
      if (!lapse || this.#toleratedChanges.has(key)) continue;

      const reason = `The skill ${formatSkillName(loaded)} ${lapse}, and the model still has its text`;
      const menu = createConsentMenu(
        "Let the model run commands?",
        [`${reason}.`, COMMANDS_WARNING],
        "Yes, in this conversation",
        "No",
      );

      if ((await ask?.(menu, signal))?.value !== "yes")
        throw new Failure(reason, "The command was not run. It needs the user's approval.");

      this.#toleratedChanges.add(key);
    }
  }
}
