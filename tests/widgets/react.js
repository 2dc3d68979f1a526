import React from "react";
import { createRoot } from "react-dom/client";

function Form() {
  const [state, setState] = React.useState({ name: "Old", notes: "Old", day: "", level: "1", size: "Small", gift: false, count: 0 });
  const set = (key, value) => setState({ ...state, [key]: value });
  const bound = (key) => ({ value: state[key], onChange: (event) => set(key, event.target.value) });
  return (
    <>
      <p>Plain words</p>
      <input aria-label="Name" {...bound("name")} />
      <textarea aria-label="Notes" {...bound("notes")} />
      <input aria-label="Day" type="date" {...bound("day")} />
      <input aria-label="Level" type="range" {...bound("level")} />
      <select aria-label="Size" {...bound("size")}><option>Small</option><option>Large</option></select>
      <input aria-label="Gift" type="checkbox" checked={state.gift} onChange={(event) => set("gift", event.target.checked)} />
      <div onClick={() => set("count", state.count + 1)}>Count</div>
      <p>{JSON.stringify(state)}</p>
    </>
  );
}

createRoot(el("app")).render(<Form />);
