import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";
import { show } from "./show.js";

const editor = createEditor();
el("app").contentEditable = "true";
editor.setRootElement(el("app"));
registerRichText(editor);
editor.registerUpdateListener(({ editorState }) =>
  editorState.read(() => show($getRoot().getChildren().flatMap((block) => block.getTextContent().split("\n")))),
);
editor.update(() => $getRoot().append(...["Old one", "Old two"].map((line) => $createParagraphNode().append($createTextNode(line)))));
