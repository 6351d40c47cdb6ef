import * as files from "node:fs";
import { join } from "node:path";

const INBOX_POLL_MS = 250;

// Takes the owner's prompts and interrupts from this process's folder in the gateway's home. plugin_inbox.py is the
// other end, and describes the files. `handlers` has one function for each kind, which resolves to one of
// the OUTCOMES there. Returns the function that closes the inbox.
function openInbox(handlers) {
  if (process.env.ANDON_JOB_SESSION) return () => {};
  const folder = join(HOOK.at(-1), "inboxes", String(process.pid));
  const offer = join(folder, "offer");
  let isOffered = false;

  function put(path, value) {
    files.writeFileSync(`${path}.draft`, JSON.stringify(value), { mode: 0o600 });
    files.renameSync(`${path}.draft`, path);
  }

  async function take(stem) {
    // The gateway takes a request back by deleting it. Only one of that and this rename can succeed.
    files.renameSync(`${stem}.request`, `${stem}.taken`);
    const request = JSON.parse(files.readFileSync(`${stem}.taken`, "utf8"));
    files.unlinkSync(`${stem}.taken`);
    let outcome = "late";
    try {
      if (Date.now() < request.until * 1000) outcome = await handlers[request.kind](request);
    } catch {
      outcome = "fault";
    }
    put(`${stem}.reply`, outcome);
  }

  function look() {
    try {
      if (!isOffered) {
        // Only the gateway makes the folders above, so a home that was deleted stays deleted.
        if (!files.existsSync(folder)) files.mkdirSync(folder, { mode: 0o700 });
        put(offer, Object.keys(handlers));
      }
      const names = files.readdirSync(folder);
      isOffered = names.includes("offer");
      for (const name of names.filter((each) => each.endsWith(".request"))) {
        take(join(folder, name.slice(0, -".request".length))).catch(() => {});
      }
    } catch {
      isOffered = false;
    }
  }

  look();
  const timer = setInterval(look, INBOX_POLL_MS).unref();
  return () => {
    clearInterval(timer);
    try {
      files.unlinkSync(offer);
      files.rmdirSync(folder);
    } catch {} // the gateway clears what is left
  };
}
