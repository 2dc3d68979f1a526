//! The files that `training/` writes. They are read where they lie, so only the parts in use take memory.

use std::sync::LazyLock;

use safetensors::SafeTensors;

pub static PIECES: LazyLock<Weights> = LazyLock::new(|| Weights::of(PIECES_FILE));
pub static SKIMMERS: LazyLock<Weights> = LazyLock::new(|| Weights::of(SKIMMERS_FILE));
pub static READER: LazyLock<Weights> = LazyLock::new(|| Weights::of(READER_FILE));

static PIECES_FILE: &[u8] = include_bytes!("../../weights/pieces.safetensors");
static SKIMMERS_FILE: &[u8] = include_bytes!("../../weights/skimmers.safetensors");
static READER_FILE: &[u8] = include_bytes!("../../weights/reader.safetensors");

pub struct Weights(SafeTensors<'static>);

impl Weights {
    fn of(file: &'static [u8]) -> Self {
        Self(SafeTensors::deserialize(file).expect("the weights are well-formed"))
    }

    pub fn bytes(&self, name: &str) -> &'static [u8] {
        self.0.tensor(name).unwrap_or_else(|_| panic!("the weights lack {name}")).data()
    }

    pub fn numbers(&self, name: &str) -> Vec<f32> {
        self.bytes(name).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    }
}
