import type {
  ImportCandidate,
  PastedServer,
  SnippetAlternative,
} from "../../../config/incoming.ts";
import type { RegistryResults } from "../../../config/registry-listing.ts";
import type { VersionOffer } from "../../../config/release.ts";
import type { ReviewItem } from "../../../config/review/items.ts";
import type { Destination } from "../../../config/server.ts";
import type { ArgumentRule, TestKind } from "../../../policy/arguments/types.ts";
import type { ToolChanges } from "../../../runtime/catalog/tool-changes.ts";
import type { LogChannel } from "../../../runtime/store/store.ts";
import type { Prompt } from "../../../shared/catalog.ts";
import type { Dialog } from "../../../shared/dialog.ts";
import type { Values } from "../../../shared/form.ts";
import type { JsonObject } from "../../../shared/json.ts";
import type { Problem } from "../../../shared/problem.ts";
import type { Skill } from "../../../shared/skills.ts";

/** A request that the user made by hand, while it runs and once it has ended. */
export type Run =
  | { kind: "running"; progress?: string }
  | { kind: "ended"; isError: boolean; ms: number; text: string; structured?: string | undefined };

export interface ListedResource {
  uri: string;
  name: string;
  description: string;
}

/** A part that is absent starts as the form's best guess. */
export interface DraftTest {
  clause: "when" | "unless";
  parameter?: string;
  kind?: TestKind;
  text?: string;
}

/** What the form for an argument rule starts with. */
export interface RuleDraft extends Pick<ArgumentRule, "tool" | "access"> {
  tests: DraftTest[];
}

interface UpdateStep {
  server: string;
  basis: string;
  from: string;
  to: string;
}

/** Where the user is, as plain data. A route names what a screen shows; the screen reads the rest from the store. */
export type Route =
  | { kind: "actions" }
  | { kind: "keys" }
  | { kind: "details"; server: string }
  | { kind: "exposure"; servers: string[] }
  | { kind: "asking"; servers: string[] }
  | { kind: "lifecycle"; server: string }
  | { kind: "remove"; server: string }
  | { kind: "edit"; server: string }
  | { kind: "move"; server: string }
  | { kind: "stored-keys"; server: string }
  /** `meantFor` is a hash of the server's file and target, as they were when the screen opened. */
  | { kind: "key"; server: string; name: string; meantFor: string }
  | { kind: "delete-key"; server: string; name: string }
  | { kind: "add" }
  | { kind: "search"; host?: string; found?: RegistryResults; isAsking?: boolean }
  | { kind: "versions"; server?: string | undefined }
  /** `basis` is the server's `computeReleaseKey` when the offer was made. */
  | { kind: "update-answers"; server: string; basis: string; offer: VersionOffer }
  | ({ kind: "update"; runs: string[] } & UpdateStep)
  | ({
      kind: "trial";
      outcome: { changes: ToolChanges } | { problem: Problem } | undefined;
    } & UpdateStep)
  | { kind: "skills"; server: string }
  | { kind: "skill"; server: string; skill: Skill }
  | { kind: "review"; server: string }
  /** `shown` is all that waited for the server when the user chose the item at `index`. */
  | { kind: "review-item"; server: string; shown: ReviewItem[]; index: number | "all" }
  | { kind: "inputs"; meantFor: Record<string, string> }
  | { kind: "alternatives"; alternatives: SnippetAlternative[] }
  | { kind: "snippet"; pasted: PastedServer[]; destination: Destination }
  | { kind: "secret"; path: string }
  | { kind: "replace"; servers: string[] }
  | { kind: "import"; candidates: ImportCandidate[]; problems: string[] }
  | { kind: "connect" }
  | {
      kind: "connect-step";
      question: string;
      yes: string;
      lines: string[];
      changes: { path: string; diff: string[] }[];
    }
  | { kind: "built-in" }
  /** `firstSeen` is a fingerprint of what the project would run when the screen opened. */
  | { kind: "trust"; firstSeen: string }
  | { kind: "account"; server: string }
  | { kind: "sign-in"; server: string }
  | { kind: "tool"; server: string; tool: string }
  | { kind: "rules"; server: string }
  | { kind: "rule"; server: string; pattern?: string }
  /** `tool` is the one that a new rule starts with. */
  | { kind: "argument-rules"; server: string; tool?: string | undefined }
  | {
      kind: "argument-rule";
      server: string;
      draft: RuleDraft;
      /** The id of the saved rule that is being changed. */
      replaces?: string | undefined;
    }
  | { kind: "guess"; server: string }
  | { kind: "open-all"; server: string }
  | { kind: "try"; server: string; tool: string; asJson?: boolean }
  | { kind: "confirm-call"; server: string; tool: string; args: JsonObject }
  | {
      kind: "result";
      server: string;
      tool: string;
      args: JsonObject;
      run: Run;
      /** A fingerprint of what the user agreed to, if the call needed that. */
      agreedTo: string | undefined;
      /** The call runs again after each restart of the server. */
      repeats: boolean;
      /** The server's connection attempt that the call was last sent to. */
      attempt?: number;
    }
  | {
      kind: "resources";
      server: string;
      listed?: ListedResource[];
    }
  | { kind: "template"; server: string; template: string }
  /** What a resource or a prompt gave. */
  | { kind: "resource"; server: string; title: string; run: Run }
  | { kind: "prompts"; server: string }
  | { kind: "prompt"; server: string; prompt: Prompt }
  | { kind: "log-line"; server: string; channel: LogChannel; id: number }
  | { kind: "change"; id: string }
  | { kind: "call"; id: number }
  | { kind: "profiles" }
  | { kind: "save-profile"; items: string[] }
  | { kind: "remove-profile" }
  | { kind: "question"; dialog: Dialog };

export type ScreenRoute<Kind extends Route["kind"]> = Extract<Route, { kind: Kind }>;

/** Screens in which the user types and chooses nothing, so a question may cover them. */
export const READ_ONLY_SCREENS: Route["kind"][] = [
  "details",
  "tool",
  "result",
  "resource",
  "log-line",
  "call",
];

/** An open screen, and what the user has done in it. Whatever they haven't touched follows the store. */
export interface OpenScreen {
  id: number;
  route: Route;
  /** The option or field under the cursor. */
  cursor?: string | undefined;
  /** The body's first row on screen. */
  scroll: number;
  query: string;
  /** The options whose tick the user has changed. */
  ticks: Record<string, boolean>;
  /** The fields that the user has changed. */
  typed: Values;
  /** What each of those fields held before the user changed it. */
  valuesBeforeTyping: Values;
  /** The caret in a text field, or the option's index among checkboxes. Undefined until it is moved. */
  caret?: number | undefined;
  error?: string | undefined;
  /**
   * Set on an unexpected question until the user presses Tab or an arrow. Till then it takes no
   * text and no approval. It changes from "fresh" to "typed" when stray text reaches it.
   */
  guard?: "fresh" | "typed" | undefined;
}
