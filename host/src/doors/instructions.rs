//! What agents are told, on every door, from one source.

use tabwarden_shared::Code;

const WORK: &str = include_str!("instructions/work.md");
const RULES: &str = include_str!("instructions/rules.md");

/// The errors whose next step a model should know before it meets them. Every error also brings its own.
const NOTABLE_ERRORS: [Code; 4] = [Code::ElementStale, Code::DialogOpen, Code::OutcomeUnknown, Code::SessionPaused];

/// How to work, then the rules that protect the operator.
pub fn core() -> String {
    format!("{WORK}\n{RULES}")
}

pub fn for_mcp() -> String {
    let errors = NOTABLE_ERRORS.map(|code| format!("{code}: {}", code.advice())).join(" ");
    format!("{}\n## Reference\nErrors: {errors}", core())
}
