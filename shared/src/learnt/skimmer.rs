//! A small network that reads each passage two pieces at a time, and weighs what it found together with the signs.

use std::sync::LazyLock;

use super::weights::SKIMMERS;
use super::{Evidence, cut};

const WIDTH: usize = 32;

/// One for each piece, at four bits a number.
static VECTORS: LazyLock<&[[u8; WIDTH / 2]]> = LazyLock::new(|| SKIMMERS.bytes("vectors").as_chunks().0);

pub struct Skimmer {
    /// One for each passage.
    readers: Vec<Layer>,
    hidden: Layer,
    output: Layer,
}

impl Skimmer {
    pub(super) fn load(name: &str, passages: usize) -> Self {
        Self {
            readers: (0..passages).map(|nth| Layer::load(&format!("{name}.readers.{nth}"))).collect(),
            hidden: Layer::load(&format!("{name}.hidden")),
            output: Layer::load(&format!("{name}.output")),
        }
    }

    /// A score for each class.
    pub fn skim(&self, evidence: &Evidence) -> Vec<f32> {
        let found = self.readers.iter().zip(&evidence.passages).flat_map(|(reader, passage)| read(reader, passage));
        let features: Vec<f32> = found.chain(evidence.signs.iter().map(|sign| f32::from(*sign))).collect();
        self.output.apply(&rectified(self.hidden.apply(&features)))
    }
}

/// The strongest response of each feature, and then its mean.
fn read(reader: &Layer, passage: &str) -> Vec<f32> {
    let vectors: Vec<_> = cut(passage).iter().map(|piece| vector(piece.place)).collect();
    let (mut strongest, mut mean) = (vec![0.0_f32; reader.biases.len()], vec![0.0; reader.biases.len()]);
    for (vector, earlier) in vectors.iter().zip([[0.0; WIDTH]].iter().chain(&vectors)) {
        for (at, response) in rectified(reader.apply([*vector, *earlier].as_flattened())).into_iter().enumerate() {
            strongest[at] = strongest[at].max(response);
            mean[at] += response / (vectors.len() + 1) as f32;
        }
    }
    [strongest, mean].concat()
}

fn vector(place: usize) -> [f32; WIDTH] {
    std::array::from_fn(|at| f32::from(VECTORS[place][at / 2] >> (at % 2 * 4) & 15) / 7.5 - 1.0)
}

fn rectified(values: Vec<f32>) -> Vec<f32> {
    values.into_iter().map(|value| value.max(0.0)).collect()
}

struct Layer {
    /// One row for each input.
    weights: Vec<f32>,
    biases: Vec<f32>,
}

impl Layer {
    fn load(name: &str) -> Self {
        let numbers = |part| SKIMMERS.numbers(&format!("{name}.{part}"));
        Self { weights: numbers("weight"), biases: numbers("bias") }
    }

    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        assert_eq!(inputs.len() * self.biases.len(), self.weights.len(), "the weights are for other evidence");
        let mut sums = self.biases.clone();
        for (input, row) in inputs.iter().zip(self.weights.chunks(sums.len())).filter(|(input, _)| **input != 0.0) {
            sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += input * weight);
        }
        sums
    }
}
