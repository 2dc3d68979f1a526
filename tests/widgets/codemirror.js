import { EditorView, basicSetup } from "codemirror";
import { show } from "./show.js";

const update = ({ state }) => show(state.doc.toJSON());
update(new EditorView({ doc: "Old one\nOld two", extensions: [basicSetup, EditorView.updateListener.of(update)], parent: el("app") }));
