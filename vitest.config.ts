import { defineConfig } from "vitest/config";

// Tests wait for real processes, so the limits are generous; nothing asserts on time.
const shared = {
  testTimeout: 120_000,
  expect: { poll: { timeout: Number(process.env.TEST_PATIENCE_MS ?? 45_000), interval: 20 } },
  setupFiles: "test/support/setup.ts",
};

export default defineConfig({
  oxc: { jsx: { development: false } },
  test: {
    maxWorkers: 4,
    projects: [
      {
        test: {
          ...shared,
          name: "main",
          globalSetup: "test/support/prepare.ts",
          // React as it ships, which draws three times as fast.
          env: { NODE_ENV: "production" },
          include: ["test/**/*.test.{ts,tsx}"],
          exclude: ["test/{browser,clients,install,windows}/**"],
        },
      },
      { test: { ...shared, name: "install", include: ["test/install/*.test.ts"] } },
      { test: { ...shared, name: "clients", include: ["test/clients/*.test.ts"] } },
      { test: { ...shared, name: "browser", include: ["test/browser/*.test.ts"] } },
    ],
  },
});
