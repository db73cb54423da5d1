import { defineConfig } from "vitest/config";

// Tests wait for real processes, so the limits are generous; nothing asserts on time.
const shared = {
  testTimeout: 120_000,
  expect: { poll: { timeout: Number(process.env.TEST_PATIENCE_MS ?? 45_000), interval: 20 } },
  setupFiles: "test/support/setup.ts",
};
const offline = {
  ...shared,
  globalSetup: "test/support/prepare.ts",
  // React as it ships.
  env: { NODE_ENV: "production" },
};

/** Nearly every test in these starts Pi or the command line several times, so they take twice as long as all the rest. */
const END_TO_END = [
  "test/hosts/{cli,pi,serve}/*.test.{ts,tsx}",
  "test/features/{add/registry,connect,review,update}/*.test.{ts,tsx}",
  "test/{runtime/launch,runtime/usage,scenarios}/*.test.{ts,tsx}",
  "test/config/launch-guard-npx.test.ts",
  "test/policy/{asking,cache,layers,property,rules}.test.{ts,tsx}",
  "test/features/rules/{laws,projects}.test.{ts,tsx}",
  "test/secrets/projects.test.ts",
  "test/changes/{actions,recovery}.test.tsx",
];

export default defineConfig({
  oxc: { jsx: { development: false } },
  test: {
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...offline,
          name: "main",
          include: ["test/**/*.test.{ts,tsx}"],
          exclude: ["test/{browser,faults,install,real-clients,system,windows}/**", ...END_TO_END],
        },
      },
      { test: { ...offline, name: "e2e", include: END_TO_END } },
      {
        test: {
          ...shared,
          name: "faults",
          include: ["test/faults/**/*.test.ts"],
          // One test runs its command about a hundred times. Two tests run at once.
          testTimeout: 600_000,
          maxConcurrency: 2,
        },
      },
      { test: { ...shared, name: "install", include: ["test/install/*.test.ts"] } },
      { test: { ...shared, name: "clients", include: ["test/real-clients/*.test.ts"] } },
      {
        test: {
          ...shared,
          name: "system",
          include: ["test/system/**/*.test.ts"],
          globalSetup: "test/system/check-programs.ts",
        },
      },
      {
        test: {
          ...shared,
          name: "browser",
          include: ["test/browser/*.test.ts"],
          globalSetup: "test/browser/check-programs.ts",
        },
      },
    ],
  },
});
