// What a name, or a value's place in a config, says about whether the value is a secret.
import { splitNameIntoWords } from "../shared/text.ts";

const SECRET_WORD =
  /(?:token|secrets?|passw(?:or)?d|passphrase|(?<!by|com|sur|over|under|tres)pass|pwd|(?:api|access|private|secret|app|auth|license|master|signing|encryption)keys?|credentials?|authorization|cookie|mnemonic|seedphrase)$|^(?:keys?|pw|pat|pin|auth|bearer|jwt|dsn|sig|signature)$/;

/** A name that ends in one of these, such as `KEY_FILE`, refers to a secret and does not hold it. */
const REFERENCE_WORD =
  /^(?:file|path|dir|url|uri|env|var|name|type|mode|method|endpoint|error|exception)$/;

/** Cached, because a server's log has the same few names in every line. */
const secretNameCache = new Map<string, boolean>();

/** `API_KEY` and `dbPassword` name secrets; `MAX_TOKENS` and `KEY_FILE` don't. */
export function isSecretName(name: string): boolean {
  const cached = secretNameCache.get(name);
  if (cached !== undefined) return cached;

  const isSecret = hasSecretWord(name);

  if (secretNameCache.size > 1000) secretNameCache.clear();
  if (name.length <= 64) secretNameCache.set(name, isSecret);

  return isSecret;
}

function hasSecretWord(name: string): boolean {
  const words = splitNameIntoWords(name);
  const last = words.at(-1) ?? "";

  // Anyone who has a webhook's address can post to it.
  if (words.includes("webhook") && ["webhook", "url"].includes(last)) return true;
  if (words.includes("seed") && last === "phrase") return true;

  // These are the shell's folders, and not passwords.
  if (name === "PWD" || name === "OLDPWD") return false;

  return words.some((word) => SECRET_WORD.test(word)) && !REFERENCE_WORD.test(last);
}

/** The first word of the variables in which a desktop or a terminal describes its session. */
const DESKTOP_WORD =
  /^(?:xdg|dbus|desktop|gnome|kde|gdm|lxqt|mate|security|term|iterm|wt|kitty|konsole|shell|tmux|zellij|ssh)$/;

/** `BW_SESSION` and `OP_SESSION_my` unlock a password manager. `XDG_SESSION_TYPE` and `SESSION_MANAGER` don't. */
function isLoginSession(name: string): boolean {
  // What follows this prefix is the name of an account, and can be any word.
  if (/^OP_SESSION_/i.test(name)) return true;
  if (name === "SESSION_MANAGER" || name === "MCP_SESSION") return false;

  const words = splitNameIntoWords(name);
  const last = words.at(-1) ?? "";
  if (!words.includes("session") || DESKTOP_WORD.test(words[0] ?? "")) return false;

  return !REFERENCE_WORD.test(last) && !SETTING_WORD.test(last);
}

/**
 * Whether a variable of the user's environment holds a secret. A session counts only here, because in
 * a log or an argument, a name such as `sessionId` or `--session` is rarely a secret.
 */
export const isSecretVariable = (name: string): boolean =>
  isSecretName(name) || isLoginSession(name);

const SETTING_NAME = /(?:^|_)(?:REGION|ZONE|ENV|STAGE|MODE|LEVEL|LANG|LOCALE|HOST|USER|PROFILE)$/;
const PATH = /^(?:[~.]*\/|[A-Za-z]:\\)/;

/** A variable that the model may need to read in a description, such as a folder or a region. */
export function isReadableByModel(name: string, value: string): boolean {
  return SETTING_NAME.test(name) || value.length < 8 || PATH.test(value);
}

/** A key in base64 can begin with a slash too, so a leading slash alone is not enough. */
export const isFilePath = (value: string): boolean =>
  /^(?:(?:~|\.\.?)(?:\/|$)|[A-Za-z]:[\\/]|\/(?:home|Users|root|etc|var|run|opt|tmp|usr|mnt|bin|srv|app|data)\b|\/.*\.[a-z]{2,5}$|\/[a-z_./-]*$)/.test(
    value,
  );

const SETTING_WORD =
  /^(?:region|zone|env|environment|stage|mode|level|lang|locale|tz|timezone|host|hostname|domain|port|user|username|email|profile|path|dir|file|folder|root|home|name|model|format|type|version|transport|timeout|limit|tools|toolsets|options|opts|encoding|database|db|schema|project|debug)$/;

/** Any other value in `env` is masked whole. A URL counts as a setting here, and only the secrets in it are masked. */
export function isObviousSetting(name: string, value: string): boolean {
  return (
    SETTING_WORD.test(splitNameIntoWords(name).at(-1) ?? "") ||
    /^(?:[A-Za-z]{0,7}|-?[\d.]{1,6}|v?\d+(?:\.\d+){1,3}|\*)$/.test(value) ||
    /^[a-z][\w+.:-]*:\/\/\S*$/i.test(value) ||
    isFilePath(value)
  );
}

/**
 * Why a value is masked:
 * - "named": its name or position says that it is a secret. Only this kind is certain.
 * - "shape": it looks generated, like a UUID.
 * - "header": it is the value of a header that is not a standard one.
 * - "unknown": it is a variable that we can't recognise as a setting.
 */
export type MaskReason = "named" | "shape" | "header" | "unknown";

const PUBLIC_HEADER = /^(?:accept(?:-.*)?|content-type|user-agent|mcp-protocol-version)$/i;

/** A flag such as `--token`, or a header's name that some launchers take as an argument of its own. */
export const introducesSecret = (word: string): boolean =>
  /^(?:-[^=]*|[Xx]-[\w-]+|[A-Z][a-z]*[A-Z]*(?:-[A-Z]\w*)+|[Aa]uthorization|api-key)$/.test(word) &&
  isSecretName(word);

/** What the place of a value in a config says of it. `previous` is the item before it in a list. */
export function judgeValuePlace(
  path: readonly (string | number)[],
  value: string,
  previous?: unknown,
): MaskReason | undefined {
  const key = path.at(-1);

  if (typeof key === "number") {
    const isFlagValue = introducesSecret(String(previous)) && !value.startsWith("--");

    return isFlagValue ? "named" : undefined;
  }

  const parent = String(path.at(-2));
  const isVariable = /^env(?:ironment)?$/i.test(parent);

  // The keys of "toolExposure" are names of tools, and the field "auth" names a way to sign in.
  if (key === undefined || parent === "toolExposure") return undefined;
  if (key === "auth" && !isVariable) return undefined;

  if (isSecretName(key)) return "named";
  if (/headers$/i.test(parent)) return PUBLIC_HEADER.test(key) ? undefined : "header";

  return isVariable && !isObviousSetting(key, value) ? "unknown" : undefined;
}

/** Whether every value at this place in a config is masked. */
export const isSecretPlace = (path: readonly (string | number)[], previous?: unknown): boolean =>
  judgeValuePlace(path, "", previous) !== undefined;

/** The argument before this one. After `-u NAME`, a `-p` that is not followed by a port is returned as `--password`. */
export function getPrecedingFlag(list: unknown[], at: number): unknown {
  const isUserFlag = (word: unknown): boolean => /^(?:-u|--user(?:name)?)$/.test(String(word));
  const isPassword =
    list[at - 1] === "-p" &&
    !/^[\d:.]+(?:\/\w+)?$/.test(String(list[at])) &&
    list.slice(0, at).some(isUserFlag);

  return isPassword ? "--password" : list[at - 1];
}

const SWITCH = /^(?:true|false|yes|no|on|off|none|null|auto|oauth|basic|bearer|\d{1,3})$/i;
const FILE_NAME = /^[\w./-]*\.(?:json|ya?ml|toml|env|pem|p12|key|txt|ini|conf|sock)$/;
const SETTING_ABOUT_A_SECRET =
  /^(?:(?:no|use|skip|disable|enable|require|max|partition|sort|cache|primary|foreign|public|project) .*(?:auth|key|token|credentials)|.* (?:limit|provider|server|sock|socket|host|domain|ttl|expiry|length|size|count|scheme|header|prefix|issuer|audience|scopes?|user|username|store|source))$/;

/**
 * Whether a value is a setting although its name mentions a secret, as in `USE_AUTH=false` or `TOKEN_LIMIT=25000`.
 * Masking such a value does no harm, but storing it would hide it from the user and their team.
 */
export function isSettingWithSecretName(value: string, name: string): boolean {
  if (SWITCH.test(value.trim()) || isFilePath(value) || FILE_NAME.test(value)) return true;

  const isOrdinary = /^(?:[a-z_-]{1,16}|\d{1,6})$/.test(value) || /^https?:\/\/[^@?]*$/.test(value);
  if (!isOrdinary) return false;

  const words = splitNameIntoWords(name).join(" ");

  return words === "auth" || (isSecretName(name) && SETTING_ABOUT_A_SECRET.test(words));
}
