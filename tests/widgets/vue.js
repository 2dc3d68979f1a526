import { createApp } from "vue/dist/vue.esm-browser.prod.js";

createApp({
  data: () => ({ state: { name: "Old", notes: "Old", day: "", level: "1", size: "Small", gift: false, count: 0 } }),
  template: `
    <p>Plain words</p>
    <input aria-label="Name" v-model="state.name">
    <textarea aria-label="Notes" v-model.lazy="state.notes"></textarea>
    <input aria-label="Day" type="date" v-model="state.day">
    <input aria-label="Level" type="range" v-model="state.level">
    <select aria-label="Size" v-model="state.size"><option>Small</option><option>Large</option></select>
    <input aria-label="Gift" type="checkbox" v-model="state.gift">
    <div @click="state.count++">Count</div>
    <p>{{ JSON.stringify(state) }}</p>`,
}).mount("#app");
