//! Reads each passage two pieces at a time, and weighs what it found there together with the signs.

use super::pieces::{self, WIDTH};
use super::{Evidence, tensor};

pub struct Network {
    /// One for each passage.
    readers: Vec<Layer>,
    hidden: Layer,
    output: Layer,
}

impl Network {
    pub(super) fn load(name: &str, passages: usize) -> Self {
        Self {
            readers: (0..passages).map(|nth| Layer::load(&format!("{name}.readers.{nth}"))).collect(),
            hidden: Layer::load(&format!("{name}.hidden")),
            output: Layer::load(&format!("{name}.output")),
        }
    }

    /// The probability of each class.
    pub fn judge(&self, evidence: &Evidence) -> Vec<f32> {
        let found = self.readers.iter().zip(&evidence.passages).flat_map(|(reader, passage)| read(reader, passage));
        let features: Vec<f32> = found.chain(evidence.signs.iter().map(|sign| f32::from(*sign))).collect();
        let scores = self.output.apply(&rectified(self.hidden.apply(&features)));
        scores.iter().map(|score| 1.0 / scores.iter().map(|other| (other - score).exp()).sum::<f32>()).collect()
    }
}

/// The strongest response of each feature, and then its mean.
fn read(reader: &Layer, passage: &str) -> Vec<f32> {
    let vectors = pieces::vectors(passage);
    let (mut strongest, mut mean) = (vec![0.0_f32; reader.biases.len()], vec![0.0; reader.biases.len()]);
    for (vector, earlier) in vectors.iter().zip([[0.0; WIDTH]].iter().chain(&vectors)) {
        for (at, response) in rectified(reader.apply([*vector, *earlier].as_flattened())).into_iter().enumerate() {
            strongest[at] = strongest[at].max(response);
            mean[at] += response / (vectors.len() + 1) as f32;
        }
    }
    [strongest, mean].concat()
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
        let numbers = |part| tensor(&format!("{name}.{part}")).as_chunks().0.iter().copied().map(f32::from_le_bytes);
        Self { weights: numbers("weight").collect(), biases: numbers("bias").collect() }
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
