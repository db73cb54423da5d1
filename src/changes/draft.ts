// Applies a change set to the texts of its files, in memory.

import { editEntries } from "../config/edit-entries.ts";
import type { Config } from "../config/loader.ts";
import { isProjectFile } from "../config/review/accepted-project.ts";
import { readText, realPath } from "../shared/files/read.ts";
import { LIMITS, MB } from "../shared/limits.ts";
import { toNamespace } from "../shared/naming.ts";
import { Failure } from "../shared/problem.ts";
import type { Change, ChangeSet, EditedFile, ServerEdit } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";
import type { FileText } from "./history/reversal.ts";

export interface DraftFile extends EditedFile {
  /** The same for every path that leads to this file. */
  key: string;
  /** What it holds now. */
  stored: FileText;
  /** What an undo brings back. It differs from `stored` only after an edit by hand. */
  before: FileText;
  after: FileText;
  /** The text after each edit. If the file changes later, small edits are more likely to be undone than one large edit. */
  steps: FileText[];
}

const getMaxBytes = ({ kind }: EditedFile): number =>
  kind === "client" || kind === "lock" ? LIMITS.importBytes : LIMITS.configBytes;

export function readEditedFile({ registered }: ChangeContext, file: EditedFile): FileText {
  return file.kind === "registered"
    ? registered.getText(file.path)
    : readText(file.path, getMaxBytes(file));
}

function checkSize(file: DraftFile): void {
  const maxBytes = getMaxBytes(file);
  if (Buffer.byteLength(file.after ?? "") <= maxBytes) return;

  throw new Failure(
    `${file.path} would be larger than ${maxBytes / MB} MB`,
    "Nothing was changed. Make it smaller first.",
  );
}

export class Draft {
  readonly #context: ChangeContext;
  /** The keys are the paths that the change set names. Two of them may lead to the same file. */
  readonly #byPath = new Map<string, DraftFile>();
  readonly #configs: { texts: FileText[]; asIfTrusted: boolean; config: Config }[] = [];
  /** Edits to different servers, which wait to be applied together. */
  readonly #batch = new Map<string, { change: Change; edit: ServerEdit }>();
  /** In the order in which they are written. */
  readonly files: DraftFile[] = [];
  /** The changes that altered a file's text. */
  readonly effective = new Set<Change>();
  /** Set when the change edits the project's files: the servers that waited for a review before it. */
  readonly stillWaiting: Set<string> | undefined;

  constructor(context: ChangeContext, changeSet: ChangeSet) {
    this.#context = context;

    for (const edit of changeSet.flatMap(({ files = [] }) => files)) {
      const file = this.#open(edit.file);
      if ("textBefore" in edit) file.before = edit.textBefore;
    }

    this.stillWaiting = this.#listWaitingServers();

    for (const change of changeSet) this.#apply(change);
    this.#applyBatch();

    for (const file of this.changedFiles) checkSize(file);
  }

  get changedFiles(): DraftFile[] {
    return this.files.filter(({ before, after }) => before !== after);
  }

  #listWaitingServers(): Set<string> | undefined {
    const projectFile = this.files.find(({ source }) => isProjectFile(source));
    if (!projectFile) return undefined;

    const { servers } = this.#loadWithTexts(
      this.files.map(({ before }) => before),
      projectFile,
    );

    return new Set(servers.flatMap(({ name, review }) => (review ? toNamespace(name) : [])));
  }

  #open(file: EditedFile): DraftFile {
    const known = this.#byPath.get(file.path);
    if (known) return known;

    const key = file.kind === "registered" ? file.path : realPath(file.path);
    let draft = this.files.find((other) => other.key === key);

    if (!draft) {
      const stored = readEditedFile(this.#context, file);

      draft = { ...file, key, stored, before: stored, after: stored, steps: [] };
      this.files.push(draft);
    }

    this.#byPath.set(file.path, draft);

    return draft;
  }

  #apply(change: Change): void {
    for (const edit of change.files ?? []) {
      if ("editEntry" in edit) {
        const server = toNamespace(edit.server);

        if (this.#batch.has(server)) this.#applyBatch();
        this.#batch.set(server, { change, edit });
        continue;
      }

      this.#applyBatch();

      const file = this.#open(edit.file);
      const old = "textBefore" in edit ? edit.textBefore : file.after;

      if (!("textBefore" in edit))
        file.after = edit.editText(file.after, () => this.loadConfig(file));

      if (file.after === old) continue;

      file.steps.push(file.after);
      this.effective.add(change);
    }
  }

  #applyBatch(): void {
    const edits = [...this.#batch.values()].map(({ change, edit }) => {
      const file = this.#open(edit.file);
      const texts = this.files.map(({ after }) => after);

      return { change, file, ...edit.editEntry(() => this.#loadWithTexts(texts, file)) };
    });

    this.#batch.clear();

    for (const [file, fileEdits] of Map.groupBy(edits, ({ file }) => file)) {
      const { text, changed } = editEntries(
        file.after ?? file.source?.template ?? "",
        file.source?.path ?? file.path,
        fileEdits,
      );

      if (changed.size === 0) continue;

      file.after = text;
      file.steps.push(text);
      for (const { change, name } of fileEdits) if (changed.has(name)) this.effective.add(change);
    }
  }

  #loadWithTexts(texts: FileText[], file: EditedFile | undefined): Config {
    // An edit to a project's file is judged as it would act, also while the project isn't trusted.
    const asIfTrusted = file?.source?.project !== undefined;
    const known = this.#configs.find(
      (cached) =>
        cached.asIfTrusted === asIfTrusted &&
        cached.texts.every((text, index) => text === texts[index]),
    );
    if (known) return known.config;

    const pairs = this.files.flatMap(({ source, kind, key }, index) => {
      const text = source ? (texts[index] ?? "") : kind === "record" && texts[index];

      return typeof text === "string" ? [[key, text] as const] : [];
    });
    const drafts = { texts: new Map(pairs), stillWaiting: this.stillWaiting };
    const config = this.#context.loadDraft(drafts, asIfTrusted);
    this.#configs.push({ texts, asIfTrusted, config });

    return config;
  }

  /** The config as an edit to this file sees it, once the first `written` files are saved. */
  loadConfig(file: EditedFile | undefined, written: number = this.files.length): Config {
    const texts = this.files.map(({ stored, after }, index) => (index < written ? after : stored));

    return this.#loadWithTexts(texts, file);
  }
}
