// One entry of the history: all that one key or command changed.

import * as z from "zod/mini";
import type { KeyProject } from "../../secrets/keys/store.ts";

const hash = z.nullable(z.string());
const neighbour = z.optional(z.tuple([z.string(), z.number()]));
const span = z.object({
  text: z.string(),
  offset: z.number(),
  follows: neighbour,
  precedes: neighbour,
});

export const reversalSchema = z.object({
  before: hash,
  after: hash,
  hunks: z.array(z.object({ before: span, after: span })),
  fields: z.optional(z.array(z.object({ path: z.array(z.string()), before: hash, after: hash }))),
});

const place = z.object({
  file: z.string(),
  server: z.string(),
  project: z.optional(z.custom<KeyProject>()),
});
export const ownerChangeSchema = z.object({
  from: place,
  to: place,
  /** The ids of the keys that stay where they are. Without this, all that are out of use stay. */
  staying: z.optional(z.array(z.string())),
});

const fileSchema = z.object({
  path: z.string(),
  kind: z.enum(["config", "registered", "client", "pi", "record", "lock"]),
  /** The lines to show, with secrets masked. */
  diff: z.array(z.string()),
  /** A reversal that holds a stored secret is itself in the key store. Then these are the ids of its parts. */
  reversal: z.union([reversalSchema, z.array(z.string())]),
});

const madeInSchema = z.object({
  folder: z.string(),
  folderId: z.optional(z.string()),
  /** The same for every worktree and subfolder of a git repository. */
  repository: z.optional(z.string()),
});

export const actionSchema = z.object({
  id: z.string(),
  at: z.number(),
  summary: z.string(),
  undone: z.boolean(),
  /** Counts up with each undo, so that a redo finds the action that was undone last. */
  undoNumber: z.optional(z.number()),
  /** It is shown, and can be undone, wherever one of these files or folders is in use. */
  scope: z.union([z.array(z.string()), z.literal("everywhere")]),
  /** The id of each project folder that it changed, by its path. Older releases recorded none. */
  folderIds: z.optional(z.record(z.string(), z.string())),
  /** The folder in which the user made it. Older releases recorded none. */
  madeIn: z.optional(madeInSchema),
  /** The user has been told that it is out of reach. It is kept, because its folder may only be renamed. */
  isSkipped: z.optional(z.boolean()),
  /** One for each edit, in the order in which they were made. A file can have several. */
  files: z.array(fileSchema),
  /** The ids of the keys that it put into use and took out of use, and the servers whose keys it moved. */
  keys: z.object({
    added: z.array(z.string()),
    retired: z.array(z.string()),
    moved: z.array(ownerChangeSchema),
  }),
  /** An action that holds a secret is deleted at this time. */
  expires: z.optional(z.number()),
  whyNoUndo: z.optional(z.string()),
  whyNoRedo: z.optional(z.string()),
});

export type Action = z.infer<typeof actionSchema>;
export type MadeIn = z.infer<typeof madeInSchema>;
export type FileRecord = z.infer<typeof fileSchema>;

/** An edit to a server that an extension registered is in no file, and only its own process can reverse it. */
export const isHeldInMemory = ({ files }: Action): boolean =>
  files.some(({ kind }) => kind === "registered");
