import "@shoelace-style/shoelace/dist/components/button/button.js";
import "@shoelace-style/shoelace/dist/components/checkbox/checkbox.js";
import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/radio/radio.js";
import "@shoelace-style/shoelace/dist/components/radio-group/radio-group.js";
import "@shoelace-style/shoelace/dist/components/range/range.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/components/switch/switch.js";
import "@shoelace-style/shoelace/dist/components/textarea/textarea.js";
import style from "@shoelace-style/shoelace/dist/themes/light.css";

document.head.appendChild(document.createElement("style")).append(style);
el("app").innerHTML = `<form>
  <sl-input name="name" label="Name" value="Old"></sl-input>
  <sl-textarea name="notes" label="Notes"></sl-textarea>
  <sl-select name="size" label="Size"><sl-option value="s">Small</sl-option><sl-option value="l">Large</sl-option></sl-select>
  <sl-checkbox name="gift">Gift</sl-checkbox> <sl-switch name="alerts">Alerts</sl-switch>
  <sl-radio-group name="way" label="Way"><sl-radio value="hand">By hand</sl-radio><sl-radio value="post">Post</sl-radio></sl-radio-group>
  <sl-range name="level" label="Level"></sl-range>
  <sl-button type="submit">Keep</sl-button>
</form>`;
el("app").onsubmit = (event) => {
  event.preventDefault();
  say([...new FormData(event.target).values()]);
};
