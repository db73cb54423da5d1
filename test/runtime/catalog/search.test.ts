import { expect, test } from "vitest";
import { toolSearch } from "../../../src/runtime/catalog/search.ts";
import { ToolNames } from "../../../src/shared/naming.ts";

const item = (server, name, description = "", more = {}) => ({
  server,
  tool: { name, description, inputSchema: {}, ...more },
});
const found = (items, query) => toolSearch(items)(query).map(({ tool }) => tool.name);

const tracker = [
  item("my-tracker", "get_issue_issues", "Get issue: get an issue from my tracker, by MCP"),
  item("other", "get_issue"),
  item("my-tracker", "get_issue", "Reads one ticket, with its comments, labels and history"),
];

test.each([
  "my-tracker/get_issue",
  "my_tracker_get_issue",
  "my-tracker__get-issue",
  "mcp__my_tracker__get_issue",
  " MCP__My-Tracker__GET_ISSUE ",
])("the tool named %j comes first, and once", (query) => {
  const results = toolSearch(tracker)(query);
  expect(results[0]).toBe(tracker[2]);
  expect(results).toHaveLength(3);
});

test("a bare name puts that tool of every server first", () => {
  expect(found(tracker, "Get-Issue")).toEqual(["get_issue", "get_issue", "get_issue_issues"]);
});

test("of names that collide, the one that was written comes first, as does Pi's hashed name", () => {
  const names = ["get-user", "get_user"];
  const items = names.map((name) => item("s", name));
  const hashed = new ToolNames().assign("s", names);
  expect(names.map((name) => found(items, name)[0])).toEqual(names);
  expect(hashed.map((name) => found(items, name)[0])).toEqual(names);
});

const varied = [
  item("a", "filler", "This is what you can do with all of them, and how"),
  item("a", "listHTTPServers"),
  item("a", "shorten", "Shortens URLs"),
  item("a", "websearch"),
  item("a", "scroll_down"),
  item("a", "scroll_up"),
  item("a", "forecast", "Weather for a city"),
  item("a", "titled", "", { title: "Invoice" }),
  item("a", "locate", "", { inputSchema: { properties: { postalCode: {} } } }),
  item("a", "chinese", "使用必应搜索指定的关键词并返回JSON结果"),
  item("a", "japanese", "指定した都市の天気予報とニュースを取得します"),
  item("a", "korean", "날씨를 알려줍니다"),
  item("calendar", "add"),
  { ...item("b", "run"), about: "Queries a Postgres database" },
];

test.each([
  ["what can you do about the weather?", "forecast"],
  ["cities", "forecast"],
  ["wether", "forecast"],
  ["fore", "forecast"],
  ["weatherman", "forecast"],
  ["ＷＥＡＴＨＥＲ", "forecast"],
  ["http", "listHTTPServers"],
  ["url", "shorten"],
  ["search", "websearch"],
  ["scroll it up", "scroll_up"],
  ["invoices", "titled"],
  ["postal", "locate"],
  ["关键词", "chinese"],
  ["词", "chinese"],
  ["json", "chinese"],
  ["明日の天気", "japanese"],
  ["ニュース", "japanese"],
  ["날씨", "korean"],
  ["calendar", "add"],
  ["postgres", "run"],
])("%j finds %s first", (query, name) => {
  expect(found(varied, query)[0]).toBe(name);
});

test.each(["", " ", "?!", "zebra", "constructor", "x".repeat(100_000)])(
  "a query that matches nothing finds nothing (%#)",
  (query) => {
    expect(found(varied, query)).toEqual([]);
    expect(found([], query)).toEqual([]);
  },
);

test("a common word beats a rare one that only contains it", () => {
  const files = ["read", "write", "move", "copy"].map((verb) => item("s", `${verb}_file`));
  expect(found([item("s", "read_profile"), ...files], "file").at(-1)).toBe("read_profile");
});

test("a number is never taken for a typo", () => {
  expect(found([item("s", "report_20251")], "20252")).toEqual([]);
});

test("the same tools are indexed once, between searches of fewer, and the caller's items come back", () => {
  let reads = 0;
  const items = [item("a", "first"), item("b", "second")];
  Object.defineProperty(items[1].tool, "description", { get: () => `Read ${++reads} times` });
  toolSearch(items)("second");
  toolSearch(items.slice(0, 1))("first");
  const copies = items.map((each) => ({ ...each }));
  expect(toolSearch(copies)("second")[0]).toBe(copies[1]);
  expect(reads).toBe(1);
});

test("a change to a tool, its server or the list is seen", () => {
  const [first, second] = [item("a", "first"), item("a", "second", "apples")];
  expect(found([first, second], "apples")).toEqual(["second"]);
  expect(found([first, { ...second, server: "plums" }], "plums")).toEqual(["second"]);
  expect(found([first, { ...second, about: "figs" }], "figs")).toEqual(["second"]);
  expect(found([first, item("a", "second", "pears")], "apples")).toEqual([]);
  expect(found([first], "second")).toEqual([]);
});
