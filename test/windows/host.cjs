// Preloaded into the manager. Wine can't give it a terminal, so its pipes pretend to be one.
Object.assign(process.stdin, { isTTY: true, setRawMode: () => process.stdin });
Object.assign(process.stdout, { isTTY: true, columns: 120, rows: 30 });

// The test asks for a crash over the IPC channel.
process.on("message", () => {
  throw new Error("The host crashes");
});
process.channel.unref();
