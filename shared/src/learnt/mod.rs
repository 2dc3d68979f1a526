//! Two small networks that judge by meaning, where the word lists know no phrase. `training/` makes their weights.

mod network;
mod pieces;

use std::sync::LazyLock;

use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use self::network::Network;
pub use self::pieces::words;
use crate::words::Kind;

static WEIGHTS: LazyLock<SafeTensors<'static>> = LazyLock::new(|| {
    SafeTensors::deserialize(include_bytes!("../../weights/judges.safetensors")).expect("the weights are well-formed")
});

/// Its classes are none, payment, deletion and change of a secret.
pub static CLICKS: LazyLock<Network> = LazyLock::new(|| Network::load("clicks", 7));
/// Its classes are ordinary and secret.
pub static SECRETS: LazyLock<Network> = LazyLock::new(|| Network::load("secrets", 6));

/// What a network is told. A change to what goes into it, or to the order of [`Kind`], calls for new weights.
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

fn tensor(name: &str) -> &'static [u8] {
    WEIGHTS.tensor(name).unwrap_or_else(|_| panic!("the weights lack {name}")).data()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_networks_answer_as_they_did_in_training() {
        let samples: Vec<(String, Evidence, Vec<f32>)> =
            serde_json::from_str(include_str!("../../weights/samples.json")).unwrap();
        assert!(samples.len() >= 10);
        for (name, evidence, expected) in samples {
            let odds = if name == "clicks" { CLICKS.judge(&evidence) } else { SECRETS.judge(&evidence) };
            assert_eq!(odds.len(), expected.len());
            assert!(odds.iter().zip(&expected).all(|(got, wanted)| (got - wanted).abs() < 1e-3), "{evidence:?}");
        }
    }
}
