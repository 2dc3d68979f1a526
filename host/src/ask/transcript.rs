//! Finding our own turn, and what follows it, among the texts that a chat shows.

use serde::{Deserialize, Serialize};

use crate::storage::sha256_hex;

const WORDS_COMPARED: usize = 16;
const LETTERS_COMPARED: usize = 24;

/// Recognises a prompt's turn, which the page may have rendered as Markdown or cut short.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Of the whole prompt.
    pub digest: String,
    words: Vec<String>,
    /// How many turns resembled it before it was sent.
    alike_before: usize,
    /// A digest of the user's turns at that time.
    shown_before: String,
}

pub fn digest(text: &str) -> String {
    sha256_hex(text.as_bytes())[..32].to_owned()
}

impl Mark {
    /// `users` are the user's turns just before the send.
    pub fn new(prompt: &str, users: &[String]) -> Self {
        let words = prompt.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = words.take(WORDS_COMPARED).map(|word| word.chars().take(LETTERS_COMPARED).collect()).collect();
        let mark = Self { digest: digest(prompt), words, alike_before: 0, shown_before: digest(&users.join("\0")) };
        Self { alike_before: mark.alike(users), ..mark }
    }

    fn resembles(&self, turn: &str) -> bool {
        let found = self.words.iter().filter(|word| turn.contains(*word)).count();
        !turn.is_empty() && 3 * found >= 2 * self.words.len()
    }

    fn alike(&self, users: &[String]) -> usize {
        users.iter().filter(|turn| self.resembles(turn)).count()
    }

    /// Whether it is there, and not merely an earlier prompt like it. A list may drop old turns as it adds new ones.
    pub fn has_arrived(&self, users: &[String]) -> bool {
        let is_last = users.last().is_some_and(|last| self.resembles(last));
        self.alike(users) > self.alike_before || is_last && digest(&users.join("\0")) != self.shown_before
    }

    pub fn own_turn(&self, users: &[String]) -> Option<usize> {
        users.iter().rposition(|turn| self.resembles(turn))
    }
}

/// `mixed` holds `users` with other parts between them. Returns the parts before the first user's turn, and those after
/// each. `None` if the page changed between the two readings.
pub fn between<'a>(users: &[String], mixed: &'a [String]) -> Option<Vec<&'a [String]>> {
    let (mut groups, mut rest) = (Vec::new(), mixed);
    for user in users {
        let at = rest.iter().position(|part| part == user)?;
        groups.push(&rest[..at]);
        rest = &rest[at + 1..];
    }
    groups.push(rest);
    Some(groups)
}

/// What `now` holds more often than `before`.
pub fn added(before: &[String], mut now: Vec<String>) -> Vec<String> {
    for old in before {
        now.iter().position(|part| part == old).map(|at| now.remove(at));
    }
    now
}

/// How often any of `phrases` occurs, in any case.
pub fn mentions(text: &str, phrases: &[String]) -> usize {
    let text = text.to_lowercase();
    phrases.iter().map(|phrase| text.matches(&phrase.to_lowercase()).count()).sum()
}

/// What to tell someone who has `old`, and whether it replaces that.
pub fn delta<'a>(old: &str, new: &'a str) -> (&'a str, bool) {
    new.strip_prefix(old).map_or((new, true), |more| (more, false))
}

/// The text without the marks that close its last line or code block, which move as it grows.
pub fn firm_part(text: &str) -> &str {
    text.trim_end_matches(['`', '*', '~', '|', '$', '\n', ' '])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn texts(texts: &[&str]) -> Vec<String> {
        texts.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn an_earlier_prompt_is_not_taken_for_the_new_one() {
        let before = texts(&["first", "Explain x_y, please"]);
        let mark = Mark::new("Explain `x_y`, *please*", &before);
        assert!(!mark.has_arrived(&before));
        assert!(!mark.has_arrived(&texts(&["first", "Explain x_y, please", ""])));
        assert!(mark.has_arrived(&texts(&["first", "Explain x_y, please", "a.txt Explain x_y, please", ""])));
        assert!(mark.has_arrived(&texts(&["Explain x_y, please", "Explain x_y, please"])));
    }

    #[test]
    fn an_answer_may_repeat_its_prompt() {
        let (users, mixed) = (texts(&["a", "hi"]), texts(&["a", "b", "hi", "hi"]));
        assert_eq!(between(&users, &mixed).unwrap()[2], ["hi"]);
        assert_eq!(between(&texts(&["gone"]), &mixed), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn deltas_add_up_to_the_last_text(texts in prop::collection::vec("[aé`\n]{0,4}", 1..8)) {
            let mut heard = String::new();
            for text in &texts {
                let (content, replacement) = delta(&heard, text);
                heard = if replacement { content.to_owned() } else { heard + content };
            }
            prop_assert_eq!(&heard, texts.last().unwrap());
        }

        #[test]
        fn each_turn_gets_what_follows_it(turns in prop::collection::vec(("u[ab]", prop::collection::vec("[ab]", 0..3)), 0..6)) {
            let users: Vec<String> = turns.iter().map(|turn| turn.0.clone()).collect();
            let mixed: Vec<String> = turns.iter().flat_map(|turn| [vec![turn.0.clone()], turn.1.clone()].concat()).collect();
            let expected: Vec<&[String]> = turns.iter().map(|turn| &turn.1[..]).collect();
            prop_assert_eq!(&between(&users, &mixed).unwrap()[1..], &expected[..]);
        }
    }
}
