// Preloaded into the manager. Wine has no terminal to give it, so its pipes pass for one.
Object.assign(process.stdin, { isTTY: true, setRawMode: () => process.stdin });
Object.assign(process.stdout, { isTTY: true, columns: 120, rows: 30 });

// The test asks for a crash over the IPC channel.
process.on("message", () => {
  throw new Error("The host crashes");
});
process.channel.unref();
