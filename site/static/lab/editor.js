// CodeMirror, set up for Python. Tab is left alone, so that it moves on as it does everywhere.
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "./vendor/codemirror-commands.js";
import { python } from "./vendor/codemirror-lang-python.js";
import * as language from "./vendor/codemirror-language.js";
import { EditorState, StateEffect, StateField } from "./vendor/codemirror-state.js";
import { Decoration, EditorView, keymap, lineNumbers } from "./vendor/codemirror-view.js";
import { tags } from "./vendor/lezer-highlight.js";
import { $ } from "./ui.js";

const colours = language.HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: tags.function(tags.definition(tags.variableName)), color: "var(--name)" },
  { tag: tags.comment, color: "var(--color-foreground-muted)", fontStyle: "italic" },
]);

// The line that an error points at. The mark goes with the next edit.
const mark = StateEffect.define();
const marked = StateField.define({
  create: () => Decoration.none,
  update: (value, change) => change.effects.find((each) => each.is(mark))?.value ?? (change.docChanged ? Decoration.none : value),
  provide: (field) => EditorView.decorations.from(field),
});

const view = new EditorView({ parent: $("editor") });
$("indent-more").onclick = () => indentMore(view) && view.focus();
$("indent-less").onclick = () => indentLess(view) && view.focus();

/** Show a file. `changed` gets its text after each edit, and `check` runs on Ctrl+Enter. */
export function open(name, text, changed, check) {
  const extensions = [
    ...[lineNumbers(), history(), marked, python(), EditorView.lineWrapping],
    ...[language.indentUnit.of("    "), language.indentOnInput(), language.bracketMatching()],
    language.syntaxHighlighting(colours),
    keymap.of([{ key: "Mod-Enter", run: () => (check(), true) }, ...defaultKeymap, ...historyKeymap]),
    EditorView.contentAttributes.of({ "aria-label": `The code in ${name}`, tabindex: "0" }),
    EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
  ];
  view.setState(EditorState.create({ doc: text, extensions }));
}

/** Mark a line, and bring it into view. With no number, clear the mark. */
export function pointAt(number) {
  if (!(number >= 1 && number <= view.state.doc.lines)) return view.dispatch({ effects: mark.of(Decoration.none) });
  const { from, to } = view.state.doc.line(number);
  const marks = Decoration.set(Decoration.line({ class: "cm-look-here" }).range(from));
  view.dispatch({
    selection: view.hasFocus ? undefined : { anchor: to }, // never move a cursor that is in use
    effects: [mark.of(marks), EditorView.scrollIntoView(from, { y: "center" })],
  });
}

export const focus = () => view.focus();
