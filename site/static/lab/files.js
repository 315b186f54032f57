// The learner's files: which is in the editor, Reset and its backups, Download and Load.
import * as editor from "./editor.js";
import { withoutKey } from "./model.js";
import * as python from "./python.js";
import * as store from "./store.js";
import { $, button, dialog, element, facts, notice, toBytes } from "./ui.js";

const MOST_BYTES = 10_000_000; // of a zip
const ADD = "";

const { slug } = facts;
const markOf = (wanted) => facts.modules.find((each) => each.slug === wanted).starter;
let shown = "agent.py";
let hooks;

export const current = () => store.read(slug).files ?? { "agent.py": facts.starter };

/** Return the files of each module that they have changed, by its slug. */
export const started = () =>
  Object.fromEntries(facts.modules.map((each) => [each.slug, store.read(each.slug).files]).filter(([, files]) => files));

/** `check` runs on Ctrl+Enter, and `edited` on each edit. `replaced` gets the slugs that have other files now. */
export function start(given) {
  hooks = given;
  show();
  editor.pointAt(current()["agent.py"].split("\n").findIndex((line) => /^\s*# TODO/.test(line)) + 1);
  editor.pointAt();
}

export function show(name = shown) {
  const files = current();
  shown = name in files ? name : "agent.py";
  $("file").replaceChildren(...Object.keys(files).map((each) => new Option(each)), new Option("Add a file…", ADD));
  $("file").value = shown;
  editor.open(shown, files[shown], (text) => save(shown, text), hooks.check);
  const { files: own, starter } = store.read(slug);
  notice("starter", own && starter !== markOf(slug) && "The starter has changed since you began. You still have your own file.", {
    "Keep mine": () => store.update(slug, { starter: markOf(slug) }),
    "Take the new one, with a backup": () => replace(null),
  });
}

export function pointAt(name, line) {
  if (name !== shown) show(name);
  editor.pointAt(line);
}

function save(name, text) {
  const { files, starter } = store.read(slug);
  store.update(slug, { files: { ...current(), [name]: withoutKey(text) }, starter: files ? starter : markOf(slug) });
  hooks.edited();
}

function replace(files) {
  store.replace(slug, files, markOf(slug));
  show();
  hooks.replaced([]);
}

const openNewFile = dialog("new-file", ({ path }) => {
  const name = path.trim().replaceAll("\\", "/").replace(`code/${slug}/starter/`, "");
  if (!/^(\w[\w-]*\/){0,3}\w[\w-]*\.(py|md|txt|json|toml|csv)$/.test(name)) {
    throw new Error("Use letters, digits, - and _, and end with .py, .md, .txt, .json, .toml or .csv.");
  }
  const known = Object.keys(current()).find((each) => each.toLowerCase() === name.toLowerCase());
  if (!known) save(name, "");
  show(known ?? name);
});
$("file").onchange = () => {
  if ($("file").value !== ADD) return show($("file").value);
  $("file").value = shown;
  openNewFile();
};

const openReset = dialog("files", () => replace(null));
$("open-files").onclick = () => {
  const rows = store.read(slug).backups.map(({ time, files }) => {
    const restore = button(`Bring back the backup of ${new Date(time).toLocaleString()}`, () => {
      replace(files);
      $("files").close();
    });
    return element("li", {}, restore);
  });
  $("backups").replaceChildren(...rows);
  openReset();
};

$("open-download").onclick = dialog("download", async ({ learner }) => {
  const work = JSON.parse(withoutKey(JSON.stringify(started()))); // it may have been pasted earlier
  const { file, zip, notes } = await python.run({ do: "pack", name: learner, work });
  const href = URL.createObjectURL(new Blob([toBytes(zip)], { type: "application/zip" }));
  element("a", { href, download: file }).click();
  notice("zip", notes.filter((note) => note.startsWith("Left out")).join(" "));
});

$("open-load").onclick = () => $("load").click();
$("load").onchange = async () => {
  const [chosen] = $("load").files;
  try {
    if (chosen.size > MOST_BYTES) throw new Error("That file is over 10 MB. Choose the zip that Download gave you.");
    const zip = btoa(Array.from(new Uint8Array(await chosen.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
    const { work } = await python.run({ do: "unpack", zip });
    for (const [each, files] of Object.entries(work)) store.replace(each, files, markOf(each));
    notice("zip", `Loaded ${Object.keys(work).join(", ")}. Any work that this replaced is a backup, under Reset.`);
    show();
    hooks.replaced(Object.keys(work));
  } catch (error) {
    notice("zip", error.message);
  }
  $("load").value = "";
};
