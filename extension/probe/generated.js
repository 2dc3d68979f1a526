// Finds the elements that style sheets give words to. Asking each element for its ::before would double a capture.

/** @type {WeakMap<CSSStyleSheet, {length: number, selectors: string[]}>} */
const wordyRulesOfSheet = new WeakMap();
const PSEUDO = /::(?:before|after)/g;

/** @param {CSSRuleList} rules @param {string[]} selectors */
function collectWordyRules(rules, selectors) {
  for (let i = 0, count = rules.length; i < count; i++) {
    const rule = rules[i];
    if (rule instanceof CSSStyleRule) {
      const selector = rule.selectorText;
      if (!selector.includes("::") || !/attr\(|var\(|^"[^"]*[\p{L}\p{N}]/u.test(rule.style.content)) continue;
      selectors.push(selector.replace(PSEUDO, ":is(*)"));
    } else if (rule instanceof CSSGroupingRule) collectWordyRules(rule.cssRules, selectors);
    else if (rule instanceof CSSImportRule && rule.styleSheet) selectors.push(...wordyRules(rule.styleSheet));
  }
}

/** @param {CSSStyleSheet} sheet @returns {string[]} */
function wordyRules(sheet) {
  let rules;
  try {
    rules = sheet.cssRules;
  } catch {
    return []; // The sheet is from another origin.
  }
  let known = wordyRulesOfSheet.get(sheet);
  if (known?.length !== rules.length) {
    wordyRulesOfSheet.set(sheet, (known = { length: rules.length, selectors: [] }));
    collectWordyRules(rules, known.selectors);
  }
  return known.selectors;
}

/** @param {Document | ShadowRoot} root @returns {string} a selector, or "" for no element */
function wordyElements(root) {
  const selectors = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(wordyRules);
  return selectors.length ? `:is(${selectors})` : "";
}
