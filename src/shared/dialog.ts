import type { Field, Values } from "./form.ts";
import type { Line } from "./text.ts";

// A question is data and not a component, because Pi's RPC mode and the shell must be able to ask it too.

interface DialogBase {
  title: string;
  /** Scrolls when it doesn't fit. */
  body?: Line[];
  /** What the copy key copies. */
  copy?: string | undefined;
  /** The user's own command opened it, so it takes their next keys at once. */
  isInvited?: boolean;
}

export interface Option {
  value: string;
  label: string;
  detail?: string | undefined;
  /** A key that picks it at once. In a searchable menu it is only shown. */
  key?: string | undefined;
  /** Why it can't be picked. */
  unavailable?: string | undefined;
}

export interface Menu extends DialogBase {
  kind: "menu";
  options: Option[];
  /** It asks for permission. Letter keys do nothing in it, and its first option must be the one that refuses. */
  isConsent?: boolean;
  /** The option that the cursor starts on, when the user comes back to a menu. */
  initial?: string;
  /** For a menu that changes while it is shown. A host that can't draw it again shows it as it first was. */
  live?: { read(): Menu; subscribe(listener: () => void): () => void } | undefined;
}

export interface Form extends DialogBase {
  kind: "form";
  fields: Field[];
  /** The label for Enter in the line of keys. */
  enter?: string;
  /** More keys that answer it, with their labels. */
  keys?: Record<string, string>;
}

export type Dialog = Menu | Form;

export interface Answer {
  /** "enter", or one of the dialog's `keys`. */
  key: string;
  /** The option under the cursor. */
  value: string;
  values: Values;
  /** In a checklist, the options that are ticked. */
  ticked?: string[];
}

/** Resolves to undefined when the user backs out, or `signal` aborts. */
export type Ask = (dialog: Dialog, signal?: AbortSignal) => Promise<Answer | undefined>;

/** Any host can ask such a form, since it needs no checks, no choices and no hidden typing. */
export const isPlainTextForm = ({ fields, keys }: Form): boolean =>
  !keys &&
  fields.every(
    ({ kind, secret, required, bounds }) => kind === "text" && !secret && !required && !bounds,
  );

/** The cursor starts on "no", so that an Enter meant for something else approves nothing. */
export function createConsentMenu(
  title: string,
  body: Line[],
  yes: string,
  no: string = "Cancel",
): Menu {
  const options = [
    { value: "no", label: no },
    { value: "yes", label: yes },
  ];

  return { kind: "menu", title, body, options, isConsent: true };
}
