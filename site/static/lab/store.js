// A learner's work and progress: one record for each module, in localStorage. See browser.md.
import { facts, notice } from "./ui.js";

const VERSION = 1;
const MOST_BACKUPS = 20;

const keyOf = (slug) => `agentlab:work:${slug}`;
const known = new Map(); // by slug: the text that this tab last read or wrote, and its record
const unsaved = new Set();
const isFiles = (files) => typeof files?.["agent.py"] === "string" && Object.values(files).every((each) => typeof each === "string");
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function stored(slug) {
  try {
    return localStorage.getItem(keyOf(slug));
  } catch {
    return null;
  }
}

function parse(text) {
  const record = { version: VERSION, files: null, starter: null, passed: [], forRoom: {}, checked: 0, hints: {}, backups: [] };
  if (text === null) return record;
  try {
    const saved = JSON.parse(text);
    if (saved.version > VERSION) return { ...record, isNewer: true };
    const { files, passed, hints, backups } = saved;
    if ((files === null || isFiles(files)) && Array.isArray(passed) && hints && backups.every((each) => isFiles(each.files))) {
      return { ...record, ...saved };
    }
  } catch {}
  // Keep what cannot be read where the learner can still look at it.
  return { ...record, isDamaged: true, backups: [{ time: Date.now(), files: { "agent.py": text } }] };
}

/** Return a module's record. `files` is null until they have changed the starter. */
export function read(slug) {
  const text = stored(slug);
  const last = known.get(slug);
  const isMine = last && (last.text === text || unsaved.has(slug) || slug === facts.slug);
  if (!isMine) known.set(slug, { text, record: parse(text) });
  return known.get(slug).record;
}

export function update(slug, changes) {
  const { isDamaged, ...record } = { ...read(slug), ...changes };
  const mine = known.get(slug);
  const text = stored(slug);
  const theirs = text === mine.text ? null : parse(text);
  if (record.isNewer || theirs?.isNewer) {
    mine.record = record;
    return refuse(slug, "A newer version of this site saved your work, so this one saves nothing. Reload the page.");
  }
  for (const backup of theirs?.backups ?? []) {
    if (!record.backups.some((each) => same(each.files, backup.files))) record.backups = [backup, ...record.backups];
  }
  if (theirs?.files && !same(theirs.files, record.files)) {
    record.backups = withBackup(record.backups, theirs.files);
    notice("tabs", "Another tab had changed this module too. Its version is now a backup, under Reset.");
  }
  mine.record = record;
  try {
    const written = JSON.stringify(record);
    localStorage.setItem(keyOf(slug), written);
    mine.text = written;
    unsaved.delete(slug);
    if (!unsaved.size) notice("storage");
  } catch {
    refuse(slug, NOT_SAVED);
  }
}

/** Put other files in place of a module's, which are kept. With null, it is the starter again. */
export function replace(slug, files, starter) {
  const record = read(slug);
  const backups = record.files && !same(record.files, files) ? withBackup(record.backups, record.files) : record.backups;
  update(slug, { files, starter, backups, passed: [], forRoom: {}, hints: {} });
}

function withBackup(backups, files) {
  return [{ time: Date.now(), files }, ...backups.filter((each) => !same(each.files, files))].slice(0, MOST_BACKUPS);
}

const NOT_SAVED = "This browser will not save your work: its storage is full or turned off. Press Download before you leave this page.";

function refuse(slug, why) {
  unsaved.add(slug);
  notice("storage", why, {});
}

/** Say what is wrong with the storage, and call `changed` when another tab saves this module. */
export function watch(changed) {
  try {
    localStorage.setItem("agentlab:probe", "x".repeat(10_000));
    localStorage.removeItem("agentlab:probe");
  } catch {
    notice("storage", NOT_SAVED, {});
  }
  if (read(facts.slug).isNewer) update(facts.slug, {});
  if (read(facts.slug).isDamaged) notice("damaged", "Your saved work on this module is damaged. What is left of it is a backup, under Reset.");

  addEventListener("storage", ({ key, newValue: text }) => {
    const [mine, record] = [read(facts.slug), parse(text)];
    if (key !== keyOf(facts.slug) || text === null || unsaved.has(facts.slug) || record.isNewer) return;
    known.set(facts.slug, { text, record });
    const differs = !same(mine.files, record.files);
    if (differs) notice("tabs", "This module was changed in another tab, and you now see that version.");
    changed(differs);
  });
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
}
