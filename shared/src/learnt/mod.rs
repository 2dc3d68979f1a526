//! Judges by meaning, where the word lists know no phrase. `training/` makes the weights.
//!
//! A skimmer looks at everything, in a fraction of a millisecond. The reader takes many, and gets what is left in doubt.

mod pieces;
mod reader;
mod skimmer;
mod weights;

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use self::pieces::{Piece, cut, words};
use self::skimmer::Skimmer;
use crate::words::Kind;

/// Its classes are none, payment, deletion and change of a secret.
pub static CLICKS: LazyLock<Judge> = LazyLock::new(|| Judge { skimmer: Skimmer::load("clicks", 7), classes: 0..4 });
/// Its classes are ordinary and secret.
pub static SECRETS: LazyLock<Judge> = LazyLock::new(|| Judge { skimmer: Skimmer::load("secrets", 7), classes: 4..6 });

/// The reader's share in a joint opinion.
const READER_SHARE: f32 = 0.6;

pub struct Judge {
    skimmer: Skimmer,
    /// Which of the reader's scores are for this task.
    classes: Range<usize>,
}

impl Judge {
    pub fn skim(&self, evidence: &Evidence) -> Scores {
        Scores(self.skimmer.skim(evidence))
    }

    /// Joins the reader's opinion to the skimmer's.
    pub fn read(&self, excerpt: &Excerpt, skimmed: Scores) -> Scores {
        if excerpt.subject.is_empty() {
            return skimmed;
        }
        let both = skimmed.0.iter().zip(reader::read(excerpt).into_iter().skip(self.classes.start));
        Scores(both.map(|(skimmed, read)| skimmed * (1.0 - READER_SHARE) + read * READER_SHARE).collect())
    }
}

/// One for each class, of which the first is the harmless one.
#[derive(Clone, Debug)]
pub struct Scores(pub Vec<f32>);

impl Scores {
    /// The probability of any class but the first.
    pub fn suspicion(&self) -> f32 {
        1.0 - self.0.iter().map(|score| (score - self.0[0]).exp()).sum::<f32>().recip()
    }
}

/// What the reader is told.
#[derive(Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub pieces: Vec<Piece>,
    /// The pieces of the control or value that is judged.
    pub subject: Range<usize>,
}

impl Excerpt {
    /// In pieces.
    pub const LONGEST: usize = 127;
}

/// What a skimmer is told. A change to what goes into it, or to the order of [`Kind`], calls for new weights.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Evidence {
    /// As [`words`] writes them.
    pub passages: Vec<String>,
    pub signs: Vec<bool>,
}

/// One sign for each kind of word.
pub fn signs_of(kinds: Kind) -> impl Iterator<Item = bool> {
    Kind::all().iter().map(move |kind| kinds.contains(kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_skimmers_answer_as_they_did_in_training() {
        let samples: Vec<(String, Evidence, Vec<f32>)> =
            serde_json::from_str(include_str!("../../weights/skimmers-samples.json")).unwrap();
        assert!(samples.len() >= 10);
        for (name, evidence, expected) in samples {
            assert_near(&if name == "clicks" { &CLICKS } else { &SECRETS }.skim(&evidence).0, &expected, 1e-3);
        }
    }

    #[test]
    fn the_reader_answers_as_it_did_in_training() {
        let samples: Vec<(Excerpt, Vec<f32>)> =
            serde_json::from_str(include_str!("../../weights/reader-samples.json")).unwrap();
        assert!(samples.len() >= 10);
        for (excerpt, expected) in samples {
            // Training does not round its states to bytes.
            assert_near(&reader::read(&excerpt), &expected, 0.5);
        }
    }

    #[track_caller]
    fn assert_near(scores: &[f32], expected: &[f32], margin: f32) {
        assert_eq!(scores.len(), expected.len());
        let is_near = scores.iter().zip(expected).all(|(score, wanted)| (score - wanted).abs() < margin);
        assert!(is_near, "{scores:?}, expected {expected:?}");
    }
}
