import { expect, test } from "vitest";
import { Cookies } from "../../../src/runtime/connection/cookies.ts";

const SERVER_URL = "http://example.com/api/mcp";

const setting = (...lines) =>
  new Response(null, { headers: lines.map((line) => ["set-cookie", line]) });

/** The Cookie header that follows these Set-Cookie lines. */
async function readCookieHeader(lines, url = SERVER_URL) {
  const cookies = new Cookies({ url, headers: {} });
  await cookies.store(url, setting(...lines));

  return (await cookies.buildHeaders()).Cookie;
}

test.each([
  "id=1",
  "id=1; Path=/inner",
  "id=1; Domain=inner.example",
  "id=1; Secure; HttpOnly; SameSite=Strict",
  "id=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
  "__Host-id=1; Secure; Path=/",
])("the cookie %s goes back to its origin", async (line) => {
  expect(await readCookieHeader([line])).toBe(line.split(";")[0]);
});

test.each(["localhost:8080", "127.0.0.1", "[::1]", "intranet", "mcp.local", "notes.test"])(
  "a server at %s gets its cookie back",
  async (host) => {
    expect(await readCookieHeader(["id=1"], `http://${host}/mcp`)).toBe("id=1");
  },
);

test.each(["id=; Max-Age=0", "id=; Expires=Thu, 01 Jan 1970 00:00:00 GMT"])(
  "%s deletes the cookie",
  async (line) => {
    expect(await readCookieHeader(["id=1", line])).toBeUndefined();
  },
);

test("a malformed cookie is ignored", async () => {
  expect(await readCookieHeader(["no value", "=1", "id=1"])).toBe("id=1");
});

test("a cookie from another port is ignored", async () => {
  const cookies = new Cookies({ url: SERVER_URL, headers: {} });

  await cookies.store("http://example.com:8080/api/mcp", setting("id=1"));

  expect(await cookies.buildHeaders()).toEqual({});
});

test("at most 50 cookies are kept, and those can still be replaced", async () => {
  const lines = Array.from({ length: 60 }, (_, index) => `c${index}=old`);

  const pairs = (await readCookieHeader([...lines, "c0=new"])).split("; ");

  expect(pairs).toHaveLength(50);
  expect(pairs).toContain("c0=new");
});
