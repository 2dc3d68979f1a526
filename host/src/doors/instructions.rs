//! What agents are told, on every door, from one source.

use tabwarden_shared::Code;
use tabwarden_shared::catalog::SPECS;

use super::tools;

const WORK: &str = include_str!("instructions/work.md");
const RULES: &str = include_str!("instructions/rules.md");
const MCP: &str = include_str!("instructions/mcp.md");
const CLI: &str = include_str!("instructions/cli.md");
const ASK: &str = include_str!("instructions/ask.md");
const HTTP: &str = include_str!("instructions/http.md");
const SUMMARY: &str = include_str!("instructions/summary.md");
const SKILL_HEAD: &str = include_str!("instructions/skill.md");

const LIMITS: &str = "Limits: text comes in chunks of 25,000 characters, a batch has 200 steps at most, \
                      a wait lasts 120 s at most, and an approval expires after 90 s.";
/// The errors whose next step a model should know before it meets them. Every error also brings its own.
const NOTABLE_ERRORS: [Code; 4] = [Code::ElementStale, Code::DialogOpen, Code::OutcomeUnknown, Code::SessionPaused];

/// How to work, then the rules that protect the operator.
pub fn core() -> String {
    format!("{WORK}\n{RULES}")
}

pub fn for_mcp() -> String {
    format!("{}\n{}", core(), reference(MCP))
}

/// `/instructions.md`.
pub fn for_http(port: u16) -> String {
    manual(&[CLI, &at_port(HTTP, port)])
}

/// `SKILL.md`.
pub fn skill() -> String {
    format!("{SKILL_HEAD}{}", manual(&[CLI, ASK]))
}

/// `/llms.txt`.
pub fn summary(port: u16) -> String {
    at_port(SUMMARY, port)
}

fn at_port(text: &str, port: u16) -> String {
    text.replace("{address}", &format!("http://127.0.0.1:{port}"))
}

/// For a reader who has no list of tools.
fn manual(sections: &[&str]) -> String {
    let actions: String = SPECS.iter().map(|spec| format!("- {}\n", tools::synopsis(spec))).collect();
    format!("# tabwarden\n\n{}\n{}\n{}\n", core(), sections.join("\n"), reference(&(actions + "\n")))
}

fn reference(tools: &str) -> String {
    let errors = NOTABLE_ERRORS.map(|code| format!("`{code}`: {}", code.advice())).join(" ");
    format!("## Reference\n{tools}Errors name their next step. {errors}\n{LIMITS}")
}

#[cfg(test)]
mod tests {
    /// Claude Code cuts a server's instructions there.
    #[test]
    fn the_rules_end_within_2048_characters() {
        assert!(super::core().chars().count() <= 2048);
    }
}
