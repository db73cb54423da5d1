import { expect, test } from "vitest";
import { createToolSearch } from "../../../src/runtime/catalog/search.ts";
import { ToolNames } from "../../../src/shared/naming.ts";

const createItem = (server, name, description = "", fields = {}) => ({
  server,
  tool: { name, description, inputSchema: {}, ...fields },
});
const searchNames = (items, query) => createToolSearch(items)(query).map(({ tool }) => tool.name);

const tracker = [
  createItem("my-tracker", "get_issue_issues", "Get issue: get an issue from my tracker, by MCP"),
  createItem("other", "get_issue"),
  createItem("my-tracker", "get_issue", "Reads one ticket, with its comments, labels and history"),
];

test.each([
  "my-tracker/get_issue",
  "my_tracker_get_issue",
  "my-tracker__get-issue",
  "mcp__my_tracker__get_issue",
  " MCP__My-Tracker__GET_ISSUE ",
])("the tool named %j comes first, and once", (query) => {
  const results = createToolSearch(tracker)(query);

  expect(results[0]).toBe(tracker[2]);
  expect(results).toHaveLength(3);
});

test("a bare name puts that tool of every server first", () => {
  expect(searchNames(tracker, "Get-Issue")).toEqual(["get_issue", "get_issue", "get_issue_issues"]);
});

test("each of two colliding tools is found first by its exact name, and by Pi's hashed name", () => {
  const names = ["get-user", "get_user"];
  const items = names.map((name) => createItem("s", name));
  const hashed = new ToolNames().assign("s", names);

  expect(names.map((name) => searchNames(items, name)[0])).toEqual(names);
  expect(hashed.map((name) => searchNames(items, name)[0])).toEqual(names);
});

const variedTools = [
  createItem("a", "filler", "This is what you can do with all of them, and how"),
  createItem("a", "listHTTPServers"),
  createItem("a", "shorten", "Shortens URLs"),
  createItem("a", "websearch"),
  createItem("a", "scroll_down"),
  createItem("a", "scroll_up"),
  createItem("a", "forecast", "Weather for a city"),
  createItem("a", "titled", "", { title: "Invoice" }),
  createItem("a", "locate", "", { inputSchema: { properties: { postalCode: {} } } }),
  createItem("a", "chinese", "使用必应搜索指定的关键词并返回JSON结果"),
  createItem("a", "japanese", "指定した都市の天気予報とニュースを取得します"),
  createItem("a", "korean", "날씨를 알려줍니다"),
  createItem("calendar", "add"),
  { ...createItem("b", "run"), about: "Queries a Postgres database" },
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
  expect(searchNames(variedTools, query)[0]).toBe(name);
});

test.each(["", " ", "?!", "zebra", "constructor", "x".repeat(100_000)])(
  "a query that matches nothing finds nothing (%#)",
  (query) => {
    expect(searchNames(variedTools, query)).toEqual([]);
    expect(searchNames([], query)).toEqual([]);
  },
);

test("a common word beats a rare one that only contains it", () => {
  const files = ["read", "write", "move", "copy"].map((verb) => createItem("s", `${verb}_file`));

  expect(searchNames([createItem("s", "read_profile"), ...files], "file").at(-1)).toBe(
    "read_profile",
  );
});

test("a number is never treated as a typo", () => {
  expect(searchNames([createItem("s", "report_20251")], "20252")).toEqual([]);
});

test("an index is reused for the same tools, and gives back the caller's items", () => {
  let reads = 0;
  const items = [createItem("a", "first"), createItem("b", "second")];
  Object.defineProperty(items[1].tool, "description", { get: () => `Read ${++reads} times` });
  createToolSearch(items)("second");
  createToolSearch(items.slice(0, 1))("first");
  const copies = items.map((item) => ({ ...item }));

  expect(createToolSearch(copies)("second")[0]).toBe(copies[1]);
  expect(reads).toBe(1);
});

test("the results follow a change to a tool, its server or the list", () => {
  const first = createItem("a", "first");
  const second = createItem("a", "second", "apples");

  expect(searchNames([first, second], "apples")).toEqual(["second"]);
  expect(searchNames([first, { ...second, server: "plums" }], "plums")).toEqual(["second"]);
  expect(searchNames([first, { ...second, about: "figs" }], "figs")).toEqual(["second"]);
  expect(searchNames([first, createItem("a", "second", "pears")], "apples")).toEqual([]);
  expect(searchNames([first], "second")).toEqual([]);
});
