import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState, Plugin } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import { show } from "./show.js";

const doc = schema.node("doc", null, ["Old one", "Old two"].map((line) => schema.node("paragraph", null, schema.text(line))));
const update = ({ state }) => show(state.doc.children.map((block) => block.textContent));
const plugins = [keymap(baseKeymap), new Plugin({ view: () => ({ update }) })];
update(new EditorView(el("app"), { state: EditorState.create({ doc, plugins }), attributes: { style: "white-space: pre-wrap" } }));
