//! What a model is sent each round, whatever its format.

use serde_json::{Map, Value};

use crate::doors::tools::Image;

/// The results of earlier rounds are kept up to this size, newest first.
const KEPT_BYTES: usize = 120_000;
const SUPERSEDED: &str = "‹dropped: a newer one follows›";
const CROWDED_OUT: &str = "‹dropped to save room›";

/// A tool as a model is told of it.
#[derive(Clone)]
pub struct Offer {
    pub name: String,
    pub description: String,
    pub input: Map<String, Value>,
}

#[derive(Default)]
pub struct Transcript {
    pub system: String,
    pub prompt: String,
    pub tools: Vec<Offer>,
    pub rounds: Vec<Round>,
}

pub struct Round {
    /// The model's message in its own format, reasoning included.
    pub said: Value,
    pub results: Vec<ToolResult>,
}

#[derive(Default)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub image: Option<Image>,
    pub is_error: bool,
    pub is_snapshot: bool,
}

impl Transcript {
    /// Adds a round, whole, and drops from the earlier ones what it makes needless.
    pub fn push(&mut self, round: Round) {
        let has_snapshot = round.results.iter().any(|result| result.is_snapshot);
        let has_image = round.results.iter().any(|result| result.image.is_some());
        let mut kept = 0;
        for old in self.rounds.iter_mut().flat_map(|round| &mut round.results).rev() {
            if old.is_snapshot && has_snapshot || old.image.is_some() && has_image {
                (old.text, old.image) = (SUPERSEDED.to_owned(), None);
            }
            kept += old.text.len();
            if kept > KEPT_BYTES && old.text.len() > SUPERSEDED.len() {
                old.text = CROWDED_OUT.to_owned();
            }
        }
        self.rounds.push(round);
    }
}

/// At most `limit` characters of a tool's reply, and a remark if there were more.
pub fn cut(mut text: String, limit: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(limit) else { return text };
    let dropped = text[end..].chars().count();
    text.truncate(end);
    if text.rfind("<page>") > text.rfind("</page>") {
        text += "\n</page>";
    }
    text + &format!("\n‹cut: {dropped} more characters. Ask for less at a time›")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::doors::tools::fenced;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_context_stays_bounded_and_keeps_the_newest(results in prop::collection::vec((100..30_000usize, any::<bool>()), 1..40)) {
            let mut transcript = Transcript::default();
            for &(size, is_snapshot) in &results {
                let result = ToolResult { text: "x".repeat(size), is_snapshot, ..ToolResult::default() };
                transcript.push(Round { said: Value::Null, results: vec![result] });
            }
            let kept: Vec<_> = transcript.rounds.iter().map(|round| &round.results[0]).collect();
            prop_assert_eq!(kept[kept.len() - 1].text.len(), results[results.len() - 1].0);
            prop_assert!(kept.iter().filter(|result| result.is_snapshot && result.text.starts_with('x')).count() <= 1);
            prop_assert!(kept.iter().map(|result| result.text.len()).sum::<usize>() < KEPT_BYTES + 32_000);
        }

        #[test]
        fn a_cut_says_so_outside_the_fence(text in "(</page>|é|\n|x){0,30}", limit in 7..60usize) {
            let whole = fenced(&text);
            let shown = cut(whole.clone(), limit);
            let (_, after) = shown.split_once("</page>").unwrap();
            prop_assert_eq!(after.contains("‹cut: "), whole.chars().count() > limit);
        }
    }
}
