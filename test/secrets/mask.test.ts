import fc from "fast-check";
import { expect, test } from "vitest";
import { maskJson, maskText } from "../../src/secrets/mask.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { toPrintable } from "../../src/shared/text.ts";
import { createTextArbitrary } from "../support/random-text.ts";

const secret = createTextArbitrary("abcXYZ019-_.+/", { minLength: 6 }).map((text) => `Q${text}7`);

test("no secret survives in any place where configs keep one", () => {
  fc.assert(
    fc.property(secret, (value) => {
      const args = [
        "--api-key",
        value,
        `--token=${value}`,
        `{"dbPassword":"${value}"}`,
        `Authorization: Bearer ${value}`,
        `pg://u:${encodeURIComponent(value)}@h`,
      ];
      const entry = {
        args,
        env: { GH_TOKEN: value, DB_PASS: `\${X:-${value}}` },
        headers: { Any: value },
        url: `https://h/?a=1&access_token=${value}`,
        oauth: { clientSecret: value },
      };
      expect(JSON.stringify(maskJson(entry))).not.toMatch(/Q.*7/);
    }),
  );
});

test("a known value is removed from any text, also when escaped", () => {
  fc.assert(
    fc.property(
      createTextArbitrary('ab"\\ &é$(', { minLength: 4 }).map((text) => `Q${text}`),
      createTextArbitrary("xy "),
      (value, around) => {
        const redactor = new Redactor();
        redactor.add(value);
        expect(
          redactor.redactKnownValues(
            [value, encodeURIComponent(value), JSON.stringify(value)].join(around),
          ),
        ).not.toContain("Q");
      },
    ),
  );
});

test("secrets under names such as ACCESSKEY, in webhooks, cookies and passwords with a slash are masked", () => {
  const entry = {
    args: [
      "Cookie: a=FAKE; b=FAKE",
      "DB_PASSWORD=FAKE&FAKE, FAKE",
      "Authorization: token FAKE",
      "API_KEYS=FAKE",
    ],
    env: {
      ACCESSKEY: "FAKE",
      CHAT_WEBHOOK_URL: "https://example.com/FAKE",
      CACHE: "redis://:FAKE/FAKE@host/0",
    },
  };
  expect(JSON.stringify(maskJson(entry))).not.toContain("FAKE");

  const publicUrls = [
    "http://host:8080/@scope/name",
    "http://host:${PORT}/mcp?user=me@example.com",
  ];
  expect(maskJson(publicUrls)).toEqual(publicUrls);
});

test("what isn't secret stays readable", () => {
  const entry = {
    args: [
      "-y",
      "@modelcontextprotocol/server-filesystem@2026.8.31",
      "--key-file",
      "/etc/k.pem",
      "--port",
      "8080",
    ],
    env: {
      MAX_TOKENS: "4096",
      API_KEY: "${API_KEY}",
      TOKEN: "YOUR_TOKEN",
      SECRET: "!pass show it",
    },
    headers: { Authorization: "Bearer ${T}", Accept: "text/plain" },
    description: "KeyError: 'port'. Missing token: set GITHUB_TOKEN first",
  };
  expect(maskJson(entry)).toEqual(entry);
});

test("masking finishes quickly on input that makes a regular expression backtrack", () => {
  for (const unit of ["a", "://", "key=", 'key="', "-", "<a", "YOUR_", "\x1b]", "\x1b[1;", "A_"])
    expect(maskText(toPrintable(unit.repeat(40_000)))).toBeTypeOf("string");
});
