//! A transformer that reads an excerpt as a whole. It is a BERT encoder whose large weights are bytes.

use std::sync::LazyLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, QuantParams};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{ExtendInit, Gelu, MinMax, Normalize, NormalizeOptions, Quantize, Softmax, Sum, SumSquareSub};

use super::weights::{PIECES, READER};
use super::{Excerpt, Piece};

const WIDTH: usize = 384;
const HEAD_WIDTH: usize = 32;
const BLOCKS: usize = 12;
/// So many numbers of a piece's vector share one byte, which picks an entry of the codebook.
const GROUP: usize = 4;
const INPUT_ZERO: u8 = 128;

static MODEL: LazyLock<Model> = LazyLock::new(Model::load);

/// A score for each class of each task.
pub fn read(excerpt: &Excerpt) -> Vec<f32> {
    let model = &*MODEL;
    let states = model.blocks.iter().fold(model.embed(&excerpt.pieces), |states, block| block.apply(&states));
    let subject = &states.as_chunks::<WIDTH>().0[excerpt.subject.start + 1..excerpt.subject.end + 1];
    let mean = |at| subject.iter().map(|state: &[f32; WIDTH]| state[at]).sum::<f32>() / subject.len() as f32;
    model.output.apply(&(0..WIDTH).map(mean).collect::<Vec<_>>())
}

struct Model {
    codebook: Vec<f32>,
    /// The first stands for the start of the excerpt.
    positions: Vec<f32>,
    capitals: Vec<f32>,
    norm: Norm,
    blocks: Vec<Block>,
    output: Dense,
}

impl Model {
    fn load() -> Self {
        Self {
            codebook: PIECES.numbers("codebook"),
            positions: READER.numbers("positions"),
            capitals: READER.numbers("capitals"),
            norm: Norm::load("norm"),
            blocks: (0..BLOCKS).map(|nth| Block::load(&format!("blocks.{nth}"))).collect(),
            output: Dense::load("output"),
        }
    }

    fn embed(&self, pieces: &[Piece]) -> Vec<f32> {
        let codes = PIECES.bytes("codes").as_chunks::<{ WIDTH / GROUP }>().0;
        let mut vectors = vec![0.0; WIDTH];
        for piece in pieces {
            let vector =
                codes[piece.place].iter().flat_map(|code| self.codebook.as_chunks::<GROUP>().0[*code as usize]);
            vectors.extend(vector.zip(&self.capitals[piece.capitals * WIDTH..]).map(|(one, other)| one + other));
        }
        self.norm.of_sum(vectors, &self.positions)
    }
}

struct Block {
    /// Makes a query, a key and a value of each state.
    asking: Dense,
    joining: Dense,
    first_norm: Norm,
    widening: Dense,
    narrowing: Dense,
    second_norm: Norm,
}

impl Block {
    fn load(name: &str) -> Self {
        let [asking, joining, widening, narrowing] =
            ["asking", "joining", "widening", "narrowing"].map(|part| Dense::load(&format!("{name}.{part}")));
        let [first_norm, second_norm] = ["first_norm", "second_norm"].map(|part| Norm::load(&format!("{name}.{part}")));
        Self { asking, joining, first_norm, widening, narrowing, second_norm }
    }

    fn apply(&self, states: &[f32]) -> Vec<f32> {
        let states = self.first_norm.of_sum(self.joining.apply(&attend(&self.asking.apply(states))), states);
        let mut wide = self.widening.apply(&states);
        Gelu {}.map_mut(&mut wide);
        self.second_norm.of_sum(self.narrowing.apply(&wide), &states)
    }
}

fn attend(asked: &[f32]) -> Vec<f32> {
    let count = asked.len() / (3 * WIDTH);
    let (mut weights, mut heard, mut all) =
        (vec![0.0; count * count], vec![0.0; count * HEAD_WIDTH], vec![0.0; count * WIDTH]);
    let gemm = GemmExecutor::<f32>::new();
    let multiply = |product: &mut [f32], left: Matrix, right: Matrix, alpha| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        gemm.gemm(product, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options).expect("the shapes fit");
    };
    for head in (0..WIDTH).step_by(HEAD_WIDTH) {
        let [queries, keys, values] = [0, 1, 2].map(|part| {
            Matrix::from_slice_with_strides([count, HEAD_WIDTH], &asked[part * WIDTH + head..], [3 * WIDTH, 1])
                .expect("each state has all three")
        });
        multiply(&mut weights, queries, keys.transposed(), (HEAD_WIDTH as f32).sqrt().recip());
        for row in weights.chunks_mut(count) {
            Softmax::new_mut(row).dispatch();
        }
        multiply(&mut heard, Matrix::from_data([count, count], &weights[..]), values, 1.0);
        for (state, part) in all.chunks_mut(WIDTH).zip(heard.chunks(HEAD_WIDTH)) {
            state[head..head + HEAD_WIDTH].copy_from_slice(part);
        }
    }
    all
}

struct Dense {
    /// One row for each input. They use seven bits, so that no processor's sums of pairs overflow.
    weights: &'static [i8],
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Dense {
    fn load(name: &str) -> Self {
        let [scales, biases] = ["scale", "bias"].map(|part| READER.numbers(&format!("{name}.{part}")));
        Self { weights: bytemuck::cast_slice(READER.bytes(&format!("{name}.weight"))), scales, biases }
    }

    /// Applies it to each row of `inputs`, rounded to bytes.
    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let (width, height) = (self.biases.len(), self.weights.len() / self.biases.len());
        let (mut bytes, mut steps) = (Vec::with_capacity(inputs.len()), Vec::new());
        for row in inputs.chunks(height) {
            let (least, most) = MinMax::new(row).dispatch();
            let step = most.max(-least).max(f32::EPSILON) / 127.0;
            bytes.extend_init(|spare| Quantize::new(row, &mut spare[..height], step.recip(), INPUT_ZERO).dispatch());
            steps.push(step);
        }
        let (mut sums, zeros) = (vec![0; steps.len() * width], vec![INPUT_ZERO; steps.len()]);
        let left = GemmInputA::Unpacked(Matrix::from_data([steps.len(), height], &bytes[..]));
        let right = GemmInputB::Unpacked(Matrix::from_data([height, width], self.weights));
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        GemmExecutor::<u8, i8, i32>::new().gemm(&mut sums, left, right, options).expect("the shapes fit");
        let mut outputs = Vec::with_capacity(sums.len());
        for (row, step) in sums.chunks(width).zip(steps) {
            let columns = row.iter().zip(&self.scales).zip(&self.biases);
            outputs.extend(columns.map(|((sum, scale), bias)| *sum as f32 * step * scale + bias));
        }
        outputs
    }
}

struct Norm {
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Norm {
    fn load(name: &str) -> Self {
        let [scales, biases] = ["weight", "bias"].map(|part| READER.numbers(&format!("{name}.{part}")));
        Self { scales, biases }
    }

    fn of_sum(&self, mut states: Vec<f32>, added: &[f32]) -> Vec<f32> {
        states.iter_mut().zip(added).for_each(|(number, other)| *number += other);
        for state in states.chunks_mut(WIDTH) {
            let mean = Sum::new(state).dispatch() / WIDTH as f32;
            let scale = (SumSquareSub::new(state, mean).dispatch() / WIDTH as f32 + 1e-12).sqrt().recip();
            let (element_scale, element_bias) = (Some(&*self.scales), Some(&*self.biases));
            let options = NormalizeOptions { pre_scale_bias: mean, scale, element_scale, bias: 0.0, element_bias };
            Normalize::new_mut(state, options).dispatch();
        }
        states
    }
}
