import Quill from "quill";
import style from "quill/dist/quill.snow.css";
import { show } from "./show.js";

document.head.appendChild(document.createElement("style")).append(style);
const quill = new Quill("#app", { theme: "snow", placeholder: "Write here" });
quill.on("text-change", () => show(quill.getText().slice(0, -1).split("\n")));
quill.setText("Old one\nOld two");
