// What a name, or a value's place in a config, says about whether the value is a secret.
import { wordsOfName } from "../shared/text.ts";

const SECRET_WORD =
  /(?:token|secrets?|passw(?:or)?d|passphrase|(?<!by|com|sur|over|under|tres)pass|pwd|(?:api|access|private|secret|app|auth|license|master|signing|encryption)keys?|credentials?|authorization|cookie|mnemonic|seedphrase)$|^(?:keys?|pw|pat|pin|auth|bearer|jwt|dsn|sig|signature)$/;
const POINTER_WORD =
  /^(?:file|path|dir|url|uri|env|var|name|type|mode|method|endpoint|error|exception)$/;

/** A server's log has the same few names in every line. */
const judged = new Map<string, boolean>();

/** `API_KEY` and `dbPassword` name secrets; `MAX_TOKENS` and `KEY_FILE` don't. */
export function isSecretName(name: string): boolean {
  const known = judged.get(name);
  if (known !== undefined) return known;
  if (judged.size > 1000) judged.clear();
  const isSecret = hasSecretWord(name);
  if (name.length <= 64) judged.set(name, isSecret);
  return isSecret;
}

function hasSecretWord(name: string): boolean {
  const words = wordsOfName(name);
  const last = words.at(-1) ?? "";
  // A webhook's address is all that it takes to post to it.
  if (words.includes("webhook") && ["webhook", "url"].includes(last)) return true;
  if (words.includes("seed") && last === "phrase") return true;
  return (
    !["PWD", "OLDPWD"].includes(name) &&
    words.some((word) => SECRET_WORD.test(word)) &&
    !POINTER_WORD.test(last)
  );
}

const SETTING_NAME = /(?:^|_)(?:REGION|ZONE|ENV|STAGE|MODE|LEVEL|LANG|LOCALE|HOST|USER|PROFILE)$/;
const PATH = /^(?:[~.]*\/|[A-Za-z]:\\)/;

/** A variable that the model may need to read in a description, such as a folder or a region. */
export function isPlainSetting(name: string, value: string): boolean {
  return SETTING_NAME.test(name) || value.length < 8 || PATH.test(value);
}

/** A key in base64 can begin with a slash too, so this takes more than that. */
export const isFilePath = (value: string): boolean =>
  /^(?:(?:~|\.\.?)(?:\/|$)|[A-Za-z]:[\\/]|\/(?:home|Users|root|etc|var|run|opt|tmp|usr|mnt|bin|srv|app|data)\b|\/.*\.[a-z]{2,5}$|\/[a-z_./-]*$)/.test(
    value,
  );

const SETTING_WORD =
  /^(?:region|zone|env|environment|stage|mode|level|lang|locale|tz|timezone|host|hostname|domain|port|user|username|email|profile|path|dir|file|folder|root|home|name|model|format|type|version|transport|timeout|limit|tools|toolsets|options|opts|encoding|database|db|schema|project|debug)$/;

/** In `env`, whatever isn't this is masked. An address is judged part by part. */
export function isPlainlyASetting(name: string, value: string): boolean {
  return (
    SETTING_WORD.test(wordsOfName(name).at(-1) ?? "") ||
    /^(?:[A-Za-z]{0,7}|-?[\d.]{1,6}|v?\d+(?:\.\d+){1,3}|\*)$/.test(value) ||
    /^[a-z][\w+.:-]*:\/\/\S*$/i.test(value) ||
    isFilePath(value)
  );
}

/** Why a value is masked. Only one that is "named" is surely a secret. */
export type Suspicion = "named" | "shape" | "header" | "unknown";

const PUBLIC_HEADER = /^(?:accept(?:-.*)?|content-type|user-agent|mcp-protocol-version)$/i;

/** A flag such as `--token`, or a header's name that some launchers take as an argument of its own. */
export const introducesSecret = (word: string): boolean =>
  /^(?:-[^=]*|[Xx]-[\w-]+|[A-Z][a-z]*[A-Z]*(?:-[A-Z]\w*)+|[Aa]uthorization|api-key)$/.test(word) &&
  isSecretName(word);

/** What the place of a value in a config says of it. `previous` is the item before it in a list. */
export function suspicionAt(
  path: readonly (string | number)[],
  value: string,
  previous?: unknown,
): Suspicion | undefined {
  const key = path.at(-1);
  if (typeof key === "number")
    return introducesSecret(String(previous)) && !value.startsWith("--") ? "named" : undefined;
  const parent = String(path.at(-2));
  const isVariable = /^env(?:ironment)?$/i.test(parent);
  if (key === undefined || parent === "toolExposure" || (key === "auth" && !isVariable))
    return undefined;
  if (isSecretName(key)) return "named";
  if (/headers$/i.test(parent)) return PUBLIC_HEADER.test(key) ? undefined : "header";
  return isVariable && !isPlainlyASetting(key, value) ? "unknown" : undefined;
}

/** Whether any value there is masked, whatever it is. */
export const isSecretPlace = (path: readonly (string | number)[], previous?: unknown): boolean =>
  suspicionAt(path, "", previous) !== undefined;

/** The word that an item of a list follows. Beside a user's name, `-p` is for a password. */
export function flagBefore(list: unknown[], at: number): unknown {
  const isLogin = (word: unknown): boolean => /^(?:-u|--user(?:name)?)$/.test(String(word));
  const isPassword =
    list[at - 1] === "-p" &&
    !/^[\d:.]+(?:\/\w+)?$/.test(String(list[at])) &&
    list.slice(0, at).some(isLogin);
  return isPassword ? "--password" : list[at - 1];
}

const SWITCH = /^(?:true|false|yes|no|on|off|none|null|auto|oauth|basic|bearer|\d{1,3})$/i;
const FILE_NAME = /^[\w./-]*\.(?:json|ya?ml|toml|env|pem|p12|key|txt|ini|conf|sock)$/;
const ABOUT_A_SECRET =
  /^(?:(?:no|use|skip|disable|enable|require|max|partition|sort|cache|primary|foreign|public|project) .*(?:auth|key|token|credentials)|.* (?:limit|provider|server|sock|socket|host|domain|ttl|expiry|length|size|count|scheme|header|prefix|issuer|audience|scopes?|user|username|store|source))$/;

/** Its name has it masked, which costs nothing. But storing a setting would hide it from the user and their team. */
export function isSettingAfterAll(value: string, name: string): boolean {
  const words = wordsOfName(name).join(" ");
  if (SWITCH.test(value.trim()) || isFilePath(value) || FILE_NAME.test(value)) return true;
  const isOrdinary = /^(?:[a-z_-]{1,16}|\d{1,6})$/.test(value) || /^https?:\/\/[^@?]*$/.test(value);
  return isOrdinary && (words === "auth" || (isSecretName(name) && ABOUT_A_SECRET.test(words)));
}
