import { visit } from "jsonc-parser";
import { maskScript, maskValue } from "../../secrets/mask.ts";
import { findFlagAtEnd, maskComment } from "../../secrets/mask-comment.ts";
import { getPrecedingFlag, isSecretPlace } from "../../secrets/secret-names.ts";
import { isScriptArgument } from "../../shared/scripts.ts";
import { blankOutBom } from "./document.ts";

interface MaskedFile {
  /** Every line is where it was. */
  text: string;
  /** The comments that have a secret in them, as they are written. */
  secretComments: string[];
}

const isSecretFlag = (word: string): boolean => word.startsWith("-") && isSecretPlace([0], word);

/** Masks the secrets in a config file's text, comments included. */
export function maskFile(text: string): MaskedFile {
  const secretComments: string[] = [];
  let masked = "";
  let position = 0;
  let items: unknown[] = [];
  let command: unknown;
  let followsSecret = false;

  const replaceSpan = (offset: number, length: number, replacement: string): void => {
    masked += text.slice(position, offset) + replacement;
    position = offset + length;
  };

  visit(blankOutBom(text), {
    onComment(offset, length) {
      const comment = text.slice(offset, offset + length);
      const shown = maskComment(comment, followsSecret);

      replaceSpan(offset, length, shown);
      if (shown !== comment) secretComments.push(comment);

      // Several old values may be commented out below one flag.
      const flag = findFlagAtEnd(comment);
      if (flag) followsSecret = isSecretFlag(flag);
    },
    onObjectProperty: () => {
      followsSecret = false;
    },
    onObjectBegin: (_offset, _length, _line, _column, path) => {
      if (!/^(?:env|headers|toolExposure)$/.test(String(path().at(-1)))) command = undefined;
    },
    onArrayBegin: () => {
      items = [];
    },
    onLiteralValue(value: unknown, offset, length, _line, _column, path) {
      const previous = getPrecedingFlag(items, items.push(value) - 1);
      const isText = typeof value === "string";
      const written = isText ? value : text.slice(offset, offset + length);
      if (path().at(-1) === "command") command = value;
      followsSecret = isSecretFlag(written) || isSecretPlace(path(), previous);

      let shown = written;
      if (path().at(-2) === "args" && isScriptArgument(command, items, items.length - 1))
        shown = maskScript(written);
      else if (isText || typeof value === "number") shown = maskValue(written, path(), previous);

      if (shown !== written) replaceSpan(offset, length, isText ? JSON.stringify(shown) : shown);
    },
  });

  return { text: masked + text.slice(position), secretComments };
}
